/* Lets the masked operators take uint8 masks, which were the only kind until torch 1.2.
 *
 * torch's functions and methods are inline calls of at::_ops::NAME::call. While a header of them is
 * read, `_ops` is defined as `thx_ops`, which has the same operators but for those below. */
#pragma once

#include <ATen/MethodOperators.h>
#include <ATen/ops/masked_fill_ops.h>
#include <ATen/ops/masked_scatter_ops.h>
#include <ATen/ops/masked_select_ops.h>

#include <utility>

namespace at::thx_ops {
using namespace at::_ops;

template <typename Operator>
struct with_byte_mask : Operator {
  /* A plain `std` would here name the operator. */
  template <typename Self, typename Mask, typename... Rest>
  static decltype(auto) call(Self &&self, const Mask &mask, Rest &&...rest) {
    return Operator::call(::std::forward<Self>(self),
                          mask.scalar_type() == c10::kByte ? mask.to(c10::kBool) : mask,
                          ::std::forward<Rest>(rest)...);
  }
};

using masked_fill_Scalar = with_byte_mask<_ops::masked_fill_Scalar>;
using masked_fill_Tensor = with_byte_mask<_ops::masked_fill_Tensor>;
using masked_fill__Scalar = with_byte_mask<_ops::masked_fill__Scalar>;
using masked_fill__Tensor = with_byte_mask<_ops::masked_fill__Tensor>;
using masked_scatter = with_byte_mask<_ops::masked_scatter>;
using masked_scatter_ = with_byte_mask<_ops::masked_scatter_>;
using masked_select = with_byte_mask<_ops::masked_select>;
using masked_select_out = with_byte_mask<_ops::masked_select_out>;
}  // namespace at::thx_ops
