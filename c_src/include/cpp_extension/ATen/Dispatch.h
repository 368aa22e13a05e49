/* torch's header, and dispatch on `x.type()`. */
#pragma once
#pragma GCC system_header

#include_next <ATen/Dispatch.h>

#include <ATen/core/DeprecatedTypeProperties.h>

namespace detail {
/* A template, so that an overload from torch or from the project is preferred to it. */
template <typename = void>
at::ScalarType scalar_type(const at::DeprecatedTypeProperties &type) {
  return type.scalarType();
}
}  // namespace detail

#ifndef AT_DISPATCH_ALL_TYPES_AND_HALF
#define AT_DISPATCH_ALL_TYPES_AND_HALF(TYPE, NAME, ...) \
  AT_DISPATCH_ALL_TYPES_AND(at::ScalarType::Half, TYPE, NAME, __VA_ARGS__)
#endif

/* Projects build dispatch macros of their own from this. It had these arguments until torch 1.7. */
#ifndef AT_PRIVATE_CASE_TYPE
#define AT_PRIVATE_CASE_TYPE(scalar_type, Element, ...) \
  case scalar_type: {                                   \
    using scalar_t = Element;                           \
    return __VA_ARGS__();                               \
  }
#endif
