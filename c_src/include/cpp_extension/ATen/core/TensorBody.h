/* torch's header, with the old meanings of its operators, and torch 0.4's toCFloat() and toFloatData(). */
#pragma once
#pragma GCC system_header

/* First, because it has a toBackend of its own. */
#include <ATen/core/DeprecatedTypeProperties.h>

#include "../../thx/add_members.h"
#include "../../thx/operators.h"

/* Templates, because item<T>() must not be used before torch has specialised it. */
#define THX_TENSOR_GETTERS(Name, Element) \
  template <typename T = Element>         \
  T toC##Name() const {                   \
    return this->template item<T>();      \
  }                                       \
  template <typename T = Element>         \
  T *to##Name##Data() const {             \
    return this->template data_ptr<T>();  \
  }
#define THX_TENSOR_MEMBERS           \
  THX_TENSOR_GETTERS(Byte, uint8_t)  \
  THX_TENSOR_GETTERS(Char, int8_t)   \
  THX_TENSOR_GETTERS(Short, int16_t) \
  THX_TENSOR_GETTERS(Int, int32_t)   \
  THX_TENSOR_GETTERS(Long, int64_t)  \
  THX_TENSOR_GETTERS(Float, float)   \
  THX_TENSOR_GETTERS(Double, double)

#define _ops thx_ops /* see thx/operators.h */
#define toBackend THX_ADD_MEMBERS(Tensor, toBackend, THX_TENSOR_MEMBERS)
#include_next <ATen/core/TensorBody.h>
#undef toBackend
#undef _ops
#undef THX_TENSOR_MEMBERS
#undef THX_TENSOR_GETTERS
