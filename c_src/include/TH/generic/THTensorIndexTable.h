/* The math functions that depend on TH_INDEX_BASE. This is part of THTensorMathTable.h, and its
 * rows are the same but that THX_INDEXED lists the (arguments) after the (parameters). */

#if TH_INDEX_BASE != 0 && defined(THC_GENERIC_FILE)
#error "THC counts indices from 0 only: build this file without TH_INDEX_BASE=1"
#endif

// clang-format off
#define THX_INDEXED_READ(name)                                                \
  THX_INDEXED(name, (THX_T *result, THX_T *source, int dim, THX_LONG *index), \
              (result, source, dim, index), OUT(result), IN(index, source), .dim = dim)
#define THX_INDEXED_WRITE(name)                                             \
  THX_INDEXED(name, (THX_T *self, int dim, THX_LONG *index, THX_T *source), \
              (self, dim, index, source), OUT(self), IN(index, source), .dim = dim)
#define THX_INDEXED_FILL(name)                                           \
  THX_INDEXED(name, (THX_T *self, int dim, THX_LONG *index, real value), \
              (self, dim, index, value), OUT(self), IN(index), VALUES(value), .dim = dim)

THX_INDEXED_READ(indexSelect) THX_INDEXED_READ(gather)
THX_INDEXED_WRITE(indexCopy) THX_INDEXED_WRITE(scatter)
THX_INDEXED_WRITE(indexAdd) THX_INDEXED_WRITE(scatterAdd)
THX_INDEXED_FILL(indexFill) THX_INDEXED_FILL(scatterFill)

/* A dim of -2 means the last, and with base 0 so does -1. Empty tensors are skipped. */
THX_INDEXED(cat, (THX_T *result, THX_T *a, THX_T *b, int dim), (result, a, b, dim),
            OUT(result), IN(a, b), .dim = dim)
THX_INDEXED(catArray, (THX_T *result, THX_LENGTH(length) THX_T **tensors, int length, int dim),
            (result, tensors, length, dim),
            OUT(result), .list = tensors, .count = {length}, .dim = dim)
// clang-format on
