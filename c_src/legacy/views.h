/* Torch7's views. Each has one description, which can be applied in place or to a new tensor. */
#ifndef THX_LEGACY_VIEWS_H
#define THX_LEGACY_VIEWS_H

#include "legacy/dialect.h"

/* Each of these loads the geometry of `source` into `view`, checks the arguments, and edits it. */
#define THX_LEGACY_VIEW(name, ...)                                                          \
  THX_MUST_CHECK thx_status thx_legacy_##name(thx_geometry *view, const thx_tensor *source, \
                                              ##__VA_ARGS__)
THX_LEGACY_VIEW(narrow, int dim, long first, long size);
THX_LEGACY_VIEW(select, int dim, long index);
THX_LEGACY_VIEW(transpose, int dim1, int dim2);
THX_LEGACY_VIEW(unfold, int dim, long size, long step);
THX_LEGACY_VIEW(squeeze);
THX_LEGACY_VIEW(squeeze1d, int dim);
THX_LEGACY_VIEW(unsqueeze1d, int dim);
THX_LEGACY_VIEW(view, const thx_storage *size);
THX_LEGACY_VIEW(expand, const thx_storage *size);

/* Makes `self` show `view` of the storage of `source`. */
THX_MUST_CHECK thx_status thx_legacy_show(thx_tensor *self, const thx_tensor *source,
                                          const thx_geometry *view);
THX_MUST_CHECK thx_status thx_legacy_expand_all(thx_tensor **results, thx_tensor **sources,
                                                int count);

/* The bodies of the typed functions, whose tensors are named `self` and `source`. */
#define THX_SET_VIEW(name, ...)                                      \
  const thx_tensor *base = THX_TENSOR(source ? source : self);       \
  thx_geometry view;                                                 \
  thx_status status = thx_legacy_##name(&view, base, ##__VA_ARGS__); \
  THX_RAISE(status ? status : thx_legacy_show(THX_TENSOR(self), base, &view))
#define THX_NEW_VIEW(name, ...)                                    \
  const thx_tensor *base = THX_TENSOR(source);                     \
  thx_geometry view;                                               \
  thx_status status = thx_legacy_##name(&view, base, __VA_ARGS__); \
  return THX_RAISE_NULL(status ? NULL : thx_tensor_derive(base, base->thx_type, &view))

#endif
