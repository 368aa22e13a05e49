/* The short path of the operations that only move elements. */
#include "kernels/math/small.h"
#include "kernels/math/vectorize.h"

/* ---- Masks ---- */

/* A mask, and the tensor of its shape that it chooses from. */
THX_ALWAYS_INLINE bool open_masked(thx_small *mask, thx_small *elements, const thx_request *request,
                                   const thx_tensor *tensor) {
  if (!thx_small_open(elements, tensor, request->dtype) ||
      !thx_small_open_like(mask, request->inputs[0], THX_DTYPE_Byte, tensor, elements->numel)) {
    return false;
  }
  uint8_t bits = 0;
  for (int64_t i = 0; i < mask->numel; i++) bits |= (uint8_t)mask->data[i];
  return bits <= 1;
}

#define FILL_WHERE(T, value)                              \
  {                                                       \
    T chosen = (T)(value), *elements = data;              \
    THX_INDEPENDENT for (int64_t i = 0; i < count; i++) { \
      T old = elements[i];                                \
      elements[i] = flags[i] ? chosen : old;              \
    }                                                     \
    break;                                                \
  }

THX_VECTORIZED(fill_where,
               (thx_dtype dtype, void *data, const uint8_t *flags, int64_t count, thx_wide value),
               (dtype, data, flags, count, value)) {
  switch (dtype) {
    // clang-format off
    case THX_DTYPE_Float: FILL_WHERE(float, value.floating)
    case THX_DTYPE_Double: FILL_WHERE(double, value.floating)
    case THX_DTYPE_Long: FILL_WHERE(int64_t, value.integer)
    case THX_DTYPE_Int: FILL_WHERE(int32_t, value.integer)
    case THX_DTYPE_Short: FILL_WHERE(int16_t, value.integer)
    default: FILL_WHERE(uint8_t, value.integer)
      // clang-format on
  }
}

bool thx_small_masked_update(const thx_request *request, int variant, thx_wide *answer) {
  thx_small mask, out;
  (void)variant, (void)answer;
  if (request->op != THX_OP_maskedFill || !open_masked(&mask, &out, request, request->outputs[0]) ||
      !thx_small_are_apart(&mask, &out)) {
    return false;
  }
  fill_where(request->dtype, out.data, (const uint8_t *)mask.data, out.numel, request->values[0]);
  return true;
}

/* ---- Pieces of tensors ---- */

bool thx_small_cat(const thx_request *request, int variant, thx_wide *answer) {
  const thx_tensor *result = request->outputs[0];
  int dim = request->dim;
  thx_small out, in[2];
  (void)variant, (void)answer;
  if (request->op != THX_OP_cat || !thx_small_open(&out, result, request->dtype) || dim < 0 ||
      dim >= result->nDimension) {
    return false;
  }
  for (int i = 0; i < 2; i++) {
    if (!thx_small_open(&in[i], request->inputs[i], request->dtype) ||
        !thx_small_sizes_agree(request->inputs[i], result, dim) ||
        !thx_small_are_apart(&in[i], &out)) {
      return false;
    }
  }
  if (in[0].numel + in[1].numel != out.numel) return false;
  int64_t outer = thx_sizes_numel(dim, result->size);
  int64_t widths[] = {in[0].nbytes / outer, in[1].nbytes / outer};
  for (int64_t row = 0; row < outer; row++) {
    for (int i = 0; i < 2; out.data += widths[i++]) {
      thx_kernels->copy(out.data, in[i].data + row * widths[i], widths[i]);
    }
  }
  return true;
}

bool thx_small_index_select(const thx_request *request, int variant, thx_wide *answer) {
  const thx_tensor *indices = request->inputs[0], *source = request->inputs[1];
  const thx_tensor *result = request->outputs[0];
  int dim = request->dim;
  thx_small index, in, out;
  (void)variant, (void)answer;
  if (!thx_small_open(&index, indices, THX_DTYPE_Long) || indices->nDimension != 1 ||
      !thx_small_open(&in, source, request->dtype) || dim < 0 || dim >= source->nDimension ||
      !thx_small_open(&out, result, request->dtype) ||
      !thx_small_sizes_agree(result, source, dim) || result->size[dim] != index.numel ||
      !thx_small_are_apart(&out, &in) || !thx_small_are_apart(&out, &index)) {
    return false;
  }
  thx_plain lines = thx_plain_along(in.data, request->dtype, source->nDimension, source->size, dim);
  return thx_plain_select(&lines, (const int64_t *)index.data, index.numel, request->from_one,
                          out.data);
}

bool thx_small_triangle(const thx_request *request, int variant, thx_wide *answer) {
  const thx_tensor *matrix = request->inputs[0];
  thx_small in, out;
  (void)answer;
  if (!thx_small_open(&in, matrix, request->dtype) || matrix->nDimension != 2 ||
      !thx_small_open_like(&out, request->outputs[0], request->dtype, matrix, in.numel) ||
      !thx_small_are_apart_or_one(&out, &in)) {
    return false;
  }
  thx_plain rows = {in.data, request->dtype, matrix->size[0], matrix->size[1], 1};
  thx_plain_triangle(&rows, variant, request->count[0], out.data);
  return true;
}

/* Only the main diagonal of a matrix. */
bool thx_small_diag(const thx_request *request, int variant, thx_wide *answer) {
  int64_t size = thx_element_size(request->dtype);
  thx_small in, out;
  thx_matrix m, line;
  (void)variant, (void)answer;
  if (request->count[0] != 0 ||
      !thx_small_open_matrix(&in, &m, request->inputs[0], request->dtype, 2) ||
      !thx_small_open_matrix(&out, &line, request->outputs[0], request->dtype, 1) ||
      line.rows != thx_min(m.rows, m.columns) || line.row_stride == 0 ||
      !thx_small_are_apart(&out, &in)) {
    return false;
  }
  thx_elements_move(out.data, line.row_stride * size, m.data,
                    (m.row_stride + m.column_stride) * size, line.rows, size);
  return true;
}
