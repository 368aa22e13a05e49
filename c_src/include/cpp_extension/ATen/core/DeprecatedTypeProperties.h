/* torch's header, and the factories that were members of a type: `x.type().zeros({2, 3})`. */
#pragma once
#pragma GCC system_header

#include "../../thx/add_members.h"

namespace thx {
struct factories; /* ATen.h defines it, once at::Tensor is complete */
}

#define THX_TYPE_FACTORY(name)                     \
  template <typename Factories = thx::factories>   \
  auto name(IntArrayRef size) const {              \
    return Factories::name(size, this->options()); \
  }
#define THX_TYPE_MEMBERS                                       \
  THX_TYPE_FACTORY(tensor)                                     \
  THX_TYPE_FACTORY(zeros)                                      \
  THX_TYPE_FACTORY(ones)                                       \
  THX_TYPE_FACTORY(rand)                                       \
  THX_TYPE_FACTORY(randn)                                      \
  template <typename Factories = thx::factories>               \
  auto tensor() const {                                        \
    return Factories::tensor(IntArrayRef{0}, this->options()); \
  }                                                            \
  template <typename Factories = thx::factories>               \
  auto tensorFromBlob(void *data, IntArrayRef size) const {    \
    return Factories::from_blob(data, size, this->options());  \
  }                                                            \
  size_t elementSizeInBytes() const { return c10::elementSize(scalarType()); }

#define unsafeStorageFromTH THX_ADD_MEMBERS(Storage, unsafeStorageFromTH, THX_TYPE_MEMBERS)
#include_next <ATen/core/DeprecatedTypeProperties.h>
#undef unsafeStorageFromTH
#undef THX_TYPE_MEMBERS
#undef THX_TYPE_FACTORY
