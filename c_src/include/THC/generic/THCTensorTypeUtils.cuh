template <>
struct TensorUtils<THCTensor> {
  typedef real DataType;
  typedef accreal AccDataType;

#define THX_FORWARD(name, function)                           \
  template <typename... Arguments>                            \
  static auto name(THCState *state, Arguments... arguments)   \
      ->decltype(THCTensor_(function)(state, arguments...)) { \
    return THCTensor_(function)(state, arguments...);         \
  }
  THX_FORWARD(newTensor, new)
  THX_FORWARD(newContiguous, newContiguous)
  THX_FORWARD(newSizeOf, newSizeOf)
  THX_FORWARD(retain, retain)
  THX_FORWARD(free, free)
  THX_FORWARD(freeCopyTo, freeCopyTo)
  THX_FORWARD(resizeAs, resizeAs)
  THX_FORWARD(squeeze1d, squeeze1d)
  THX_FORWARD(getData, data)
  THX_FORWARD(getNumElements, nElement)
  THX_FORWARD(getSize, size)
  THX_FORWARD(getStride, stride)
  THX_FORWARD(getDims, nDimension)
  THX_FORWARD(isContiguous, isContiguous)
  THX_FORWARD(getDevice, getDevice)
#undef THX_FORWARD

  /* Not a template, so that NULL converts. */
  static void resize(THCState *state, THCTensor *tensor, THLongStorage *size,
                     THLongStorage *stride) {
    THCTensor_(resize)(state, tensor, size, stride);
  }
  static bool canUse32BitIndexMath(THCState *state, THCTensor *tensor) {
    return thx::fits_index_type<int>(state, tensor);
  }
};
