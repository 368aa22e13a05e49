/* Element access with no checks at all. */
#ifndef TH_TENSOR_MACROS_INC
#define TH_TENSOR_MACROS_INC

#define THX_FAST_AT(self, steps) ((self)->storage->data[(self)->storageOffset + (steps)])
#define THX_FAST_STEPS1(self, x0) ((x0) * (self)->stride[0])
#define THX_FAST_STEPS2(self, x0, x1) (THX_FAST_STEPS1(self, x0) + (x1) * (self)->stride[1])
#define THX_FAST_STEPS3(self, x0, x1, x2) (THX_FAST_STEPS2(self, x0, x1) + (x2) * (self)->stride[2])
#define THX_FAST_STEPS4(self, x0, x1, x2, x3) \
  (THX_FAST_STEPS3(self, x0, x1, x2) + (x3) * (self)->stride[3])

#define THTensor_fastGet1d(self, x0) THX_FAST_AT(self, THX_FAST_STEPS1(self, x0))
#define THTensor_fastGet2d(self, x0, x1) THX_FAST_AT(self, THX_FAST_STEPS2(self, x0, x1))
#define THTensor_fastGet3d(self, x0, x1, x2) THX_FAST_AT(self, THX_FAST_STEPS3(self, x0, x1, x2))
#define THTensor_fastGet4d(self, x0, x1, x2, x3) \
  THX_FAST_AT(self, THX_FAST_STEPS4(self, x0, x1, x2, x3))

#define THTensor_fastSet1d(self, x0, value) (THTensor_fastGet1d(self, x0) = (value))
#define THTensor_fastSet2d(self, x0, x1, value) (THTensor_fastGet2d(self, x0, x1) = (value))
#define THTensor_fastSet3d(self, x0, x1, x2, value) (THTensor_fastGet3d(self, x0, x1, x2) = (value))
#define THTensor_fastSet4d(self, x0, x1, x2, x3, value) \
  (THTensor_fastGet4d(self, x0, x1, x2, x3) = (value))

#endif
