/* The device templates. All that can run on the host runs there; the kernels are only compiled. */
#include <THC/THC.h>

#include <THC/THCApply.cuh>
#include <THC/THCAtomics.cuh>
#include <THC/THCDeviceTensorUtils.cuh>
#include <THC/THCThrustAllocator.cuh>

#include "host_device.h"

/* Old code's own, which CUDA now has too. */
static __device__ void atomicAdd(half *address, half value) { *address = value; }

template <typename T>
__global__ void device_side(T *x) {
  atomicAdd(x, THCNumerics<T>::abs(THCNumerics<T>::max()));
  x[1] = scalar_cast<T>(WARP_SHFL_XOR(1.0f, 1) + WARP_BALLOT(1, ACTIVE_MASK()));
}
template __global__ void device_side(unsigned char *);
template __global__ void device_side(int8_t *);
template __global__ void device_side(long *);
template __global__ void device_side(half *);
template __global__ void device_side(double *);
template struct THCNumerics<float>;
template struct THCNumerics<half>;

struct Add {
  __device__ void operator()(float *sum, float *a, float *b) const { *sum = *a + *b; }
};

template <typename View>
static bool has(const View &view, std::initializer_list<int> sizes_then_strides) {
  const int *expected = sizes_then_strides.begin();
  bool same = sizes_then_strides.size() == 2 * View::NumDim;
  for (int d = 0; same && d < View::NumDim; d++) {
    same = view.getSize(d) == expected[d] && view.getStride(d) == expected[View::NumDim + d];
  }
  return same;
}

static void check_numerics() {
  typedef THCNumerics<half> Half;
  CHECK(THC_half2float(Half::min()) == -65504 && THCNumerics<float>::min() == -FLT_MAX);
  CHECK(THC_half2float(Half::div(Half::exp(THC_float2half(0)), scalar_cast<half>(4))) == 0.25f);
  CHECK(Half::lt(scalar_cast<half>(-1), scalar_cast<half>(1)));
  CHECK(THCNumerics<long>::abs(-LONG_MAX) == LONG_MAX && THCNumerics<int>::pow(2, 5) == 32);
  CHECK(THCNumerics<double>::frac(-2.25) == -0.25 && THCNumerics<float>::rsqrt(4) == 0.5f);
  CHECK(!std::signbit(THCNumerics<float>::abs(-0.0f)));
  CHECK(ScalarConvert<half, int>::to(THC_float2half(3.5f)) == 3);
  CHECK(THCCeilDiv(9, 4) == 3 && THCRoundUp(9, 4) == 12);
}

static void check_device_tensor(THCudaTensor *cube) {
  THCDeviceTensor<float, 3> view = toDeviceTensor<float, 3>(NULL, cube);
  CHECK(has(view, {2, 3, 4, 12, 4, 1}) && view.isContiguous() && view.numElements() == 24);
  CHECK(view[1][2][3] == 23 && &view[1][1] == view.data() + 16 && view[0][1][1].ldg() == 5);
  view[0][0][0] = view[1][0][0];
  view[0][0][0] += 1;
  CHECK(*view.data() == 13);
  CHECK(has(view[1].view(), {3, 4, 4, 1}) && view[1].view()[2][0] == 20);
  CHECK(has(view.upcastOuter<4>(), {1, 2, 3, 4, 24, 12, 4, 1}));
  CHECK(has(view.upcastInner<4>(), {2, 3, 4, 1, 12, 4, 1, 1}));
  CHECK(has(view.downcastOuter<2>(), {6, 4, 4, 1}) && has(view.downcastInner<2>(), {2, 12, 12, 1}));
  THCDeviceTensor<float, 3> turned = view.transpose(0, 2);
  CHECK(turned[3][2][1] == 23 && !turned.isContiguous() && !turned.isContiguousDim(0));
  CHECK(view.isConsistentlySized() && !turned.isConsistentlySized());
  CHECK(view.isSameSizeAndStride(view) && !view.isSameSizeAndStride(turned));
  CHECK(view.cast<int>()[0][0][1] == 0x3f800000);
  CHECK(has(toDeviceTensorCast<float, 2>(NULL, cube), {6, 4, 4, 1}));
  CHECK(has(toDeviceTensorCast<float, 4>(NULL, cube), {1, 2, 3, 4, 24, 12, 4, 1}));
}

static void check_tensor_info(THCudaTensor *cube) {
  THCudaTensor *part = THCudaTensor_newNarrow(NULL, cube, 2, 1, 2);
  TensorInfo<float, unsigned> info = getTensorInfo<THCudaTensor, unsigned>(NULL, part), kept = info;
  CHECK(info.collapseDims() == -1 && info.dims == 2 && !info.isContiguous());
  CHECK(kept.collapseDims(1) == 1 && kept.dims == 3);
  for (unsigned n = 0; n < 12; n++) {
    CHECK(info.data[IndexToOffset<float, unsigned, -1>::get(n, info)] == n / 2 * 4 + n % 2 + 1);
    CHECK(kept.data[IndexToOffset<float, unsigned, 3>::get(n, kept)] == n / 2 * 4 + n % 2 + 1);
  }
  CHECK(!THC_pointwiseApply3(NULL, cube, cube, part, Add()));
  CHECK(raises([](void *t) { toDeviceTensorCast<float, 1>(NULL, (THCudaTensor *)t); }, part,
               "not contiguous"));
  CHECK(
      raises([](void *t) { toDeviceTensor<float, 3>(NULL, (THCudaTensor *)t).downcastInner<2>(); },
             part, "can only downcast contiguous"));
  CHECK(raises([](void *t) { toDeviceTensor<float, 3>(NULL, (THCudaTensor *)t).zero(); }, part,
               "can only zero contiguous"));
  CHECK(raises([](void *t) { toDeviceTensor<float, 3>(NULL, (THCudaTensor *)t).transpose(0, 3); },
               part, "out of bounds"));
  THCudaTensor_resize1d(NULL, part, 200);
  CHECK(raises([](void *t) { toDeviceTensor<float, 1, int8_t>(NULL, (THCudaTensor *)t); }, part,
               "too large"));
  part->stride[0] = 0;
  thx::Operand<THCudaTensor> written(NULL, part, ReadWrite), read(NULL, part, ReadOnly);
  CHECK(THCudaTensor_isContiguous(NULL, written.used) && read.used == part);
  THCudaTensor_free(NULL, part);
}

int main() {
  register_backend();
  check_numerics();
  THCudaTensor *cube = TensorUtils<THCudaTensor>::newTensor(NULL);
  THCudaTensor_arange(NULL, cube, 0, 24, 1);
  THCudaTensor_resize3d(NULL, cube, 2, 3, 4);
  check_device_tensor(cube);
  check_tensor_info(cube);
  THCThrustAllocator allocator(NULL);
  char *block = allocator.allocate(10);
  allocator.deallocate(block, 10);
  CHECK(block && THCudaFree(NULL, block) == cudaErrorInvalidValue);
  return 0;
}
