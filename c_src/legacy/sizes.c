/* The functions on bare lists of sizes: THSize.h, and the end of THStorage.h. */
#include "legacy/sizes.h"

#include "legacy/elements.h"
#include "legacy/raise.h"

#include "TH/THSize.h"
#include "TH/THStorage.h"

static thx_status check_sizes(const long *size, long count) {
  return count <= 0 ? THX_OK : thx_require(size, "size array");
}

/* ---- Text ---- */

static THDescBuff join(const char *opening, const long *size, long count, const char *separator,
                       const char *closing) {
  THDescBuff text;
  char whole[2 * TH_DESC_BUFF_LEN];
  int used = snprintf(whole, TH_DESC_BUFF_LEN, "%s", opening);
  for (long d = 0; d < count && used < TH_DESC_BUFF_LEN; d++) {
    used += sprintf(whole + used, "%s%ld", d ? separator : "", size[d]);
  }
  int room = TH_DESC_BUFF_LEN - 1 - (int)strlen(closing);
  if (used > room) used = room - 3 + sprintf(whole + room - 3, "...");
  strcpy(whole + used, closing);
  strcpy(text.str, whole);
  return text;
}

THDescBuff _THSizeDesc(const long *size, long ndim) {
  return THX_RAISE(check_sizes(size, ndim)) ? join("[", size, ndim, " x ", "]") : (THDescBuff){""};
}

THDescBuff THLongStorage_sizeDesc(const THLongStorage *size) {
  if (!THX_RAISE(thx_require(size, "list of sizes"))) return (THDescBuff){""};
  return _THSizeDesc(size->data, size->size);
}

THDescBuff thx_legacy_describe(const thx_tensor *self, const char *type) {
  char opening[TH_DESC_BUFF_LEN];
  snprintf(opening, sizeof opening, "torch.%sTensor of size ", type);
  return join(opening, self->size, self->nDimension, "x", "");
}

/* ---- Arithmetic ---- */

int THSize_isSameSizeAs(const long *sizeA, long dimsA, const long *sizeB, long dimsB) {
  return THX_RAISE(thx_rank_check(dimsA, sizeA)) && THX_RAISE(thx_rank_check(dimsB, sizeB)) &&
         dimsA == dimsB && thx_lists_equal((int)dimsA, sizeA, sizeB);
}

static thx_status count_elements(long rank, const long *size, int64_t *count) {
  THX_TRY(thx_rank_check(rank, size));
  THX_TRY(thx_sizes_check((int)rank, size));
  *count = rank > 0;
  for (int d = 0; d < rank; d++) *count = thx_checked_product(*count, size[d]);
  return *count >= 0 ? THX_OK : thx_sizes_overflow((int)rank, size);
}

ptrdiff_t THSize_nElement(long dims, long *size) {
  int64_t count = 0;
  return THX_RAISE(count_elements(dims, size, &count)) ? count : 0;
}

static thx_storage *infer_size(const THLongStorage *size, ptrdiff_t numel) {
  int64_t inferred[THX_MAX_RANK];
  if (thx_require(size, "list of sizes") || thx_rank_check(size->size, size->data)) return NULL;
  if (numel < 0) return (void)thx_refuse_argument(2, "negative element count %td", numel), NULL;
  bool is_empty = size->size == 0 && numel == 0;
  if (!is_empty && thx_sizes_infer((int)size->size, size->data, numel, inferred)) return NULL;
  return thx_legacy_new_list(size->size, inferred);
}

THLongStorage *THLongStorage_newInferSize(THLongStorage *size, ptrdiff_t nElement) {
  return THX_RAISE_NULL(infer_size(size, nElement));
}

/* ---- Broadcasting. These report through a buffer, and do not raise. ---- */

static int report(thx_status status, char *buffer, int length) {
  if (status && buffer && length > 0) snprintf(buffer, (size_t)length, "%s", thx_error_message());
  return status ? -1 : 0;
}

static thx_status broadcast(THLongStorage *output, int count, long **sizes, const long *ranks) {
  thx_geometry shape = {.rank = 0};
  if (count < 1 || !sizes || !ranks) return thx_refuse("expected at least one list of sizes");
  for (int i = 0; i < count; i++) {
    THX_TRY(thx_rank_check(ranks[i], sizes[i]));
    if (ranks[i] == 0) return thx_refuse("can't expand an empty tensor");
    THX_TRY(thx_geometry_broadcast(&shape, (int)ranks[i], sizes[i]));
  }
  THX_TRY(thx_require(output, "storage"));
  if (output->thx_direct != THX_DTYPE_Long + 1) {
    return thx_refuse("the output must be a Long storage on the cpu");
  }
  THX_TRY(thx_legacy_storage_resize(THX_STORAGE(output), THX_DTYPE_Long, shape.rank));
  memcpy(output->data, shape.size, (size_t)shape.rank * sizeof(long));
  return THX_OK;
}

int THLongStorage_inferSizeN(THLongStorage *output, int n, long **sizes, long *dims,
                             char *error_buffer, int buffer_len) {
  return report(broadcast(output, n, sizes, dims), error_buffer, buffer_len);
}

int THLongStorage_inferSize2(THLongStorage *output, long *sizesA, long dimsA, long *sizesB,
                             long dimsB, char *error_buffer, int buffer_len) {
  return THLongStorage_inferSizeN(output, 2, (long *[]){sizesA, sizesB}, (long[]){dimsA, dimsB},
                                  error_buffer, buffer_len);
}

static thx_status expand(const long *size, const long *stride, long rank,
                         const THLongStorage *target, long **new_size, long **new_stride) {
  thx_geometry view = {.offset = 0};
  THX_TRY(thx_require(new_size ? new_stride : NULL, "result pointer"));
  THX_TRY(thx_require(target, "list of sizes"));
  THX_TRY(thx_rank_check(target->size, target->data));
  THX_TRY(thx_rank_check(rank, size));
  if (rank == 0) return thx_refuse("can't expand an empty tensor");
  THX_TRY(thx_geometry_shape(&view, (int)rank, size, stride));
  THX_TRY(thx_geometry_expand(&view, (int)target->size, target->data));
  size_t nbytes = (size_t)view.rank * sizeof(long);
  long *sizes = malloc(nbytes), *strides = sizes ? malloc(nbytes) : NULL;
  if (!strides) {
    free(sizes);
    return thx_fail_allocation(nbytes);
  }
  *new_size = memcpy(sizes, view.size, nbytes);
  *new_stride = memcpy(strides, view.stride, nbytes);
  return THX_OK;
}

int THLongStorage_inferExpandGeometry(long *tensorSizes, long *tensorStrides, long tensorDim,
                                      THLongStorage *sizes, long **expandedSizes,
                                      long **expandedStrides, char *error_buffer, int buffer_len) {
  return report(
      expand(tensorSizes, tensorStrides, tensorDim, sizes, expandedSizes, expandedStrides),
      error_buffer, buffer_len);
}
