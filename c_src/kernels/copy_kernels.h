/* The innermost loops of copies, in one table for each instruction set. All tables give the same
 * bytes. Elements need not be aligned, and the two sides never overlap. */
#ifndef THX_KERNELS_COPY_KERNELS_H
#define THX_KERNELS_COPY_KERNELS_H

#include "core/dtype.h"

/* One side of a plane. Steps are in bytes. */
typedef struct {
  char *data;
  int64_t row_step, column_step;
  thx_dtype dtype;
} thx_plane_side;

/* Two dimensions of a copy, with at least one element. */
typedef struct {
  thx_plane_side to, from;
  int64_t rows, columns;
} thx_plane;

enum {
  THX_CACHE_LINE = 64,
  THX_MAX_CHANNELS = 4 /* a transpose this thin is an image's channels, and needs no tiles */
};

static inline int64_t thx_bytes_to_line(const char *address) {
  return -(uintptr_t)address % THX_CACHE_LINE;
}

typedef struct {
  void (*copy)(char *to, const char *from, int64_t nbytes);
  /* Adjacent elements of two different types. */
  void (*cast)(thx_dtype to_dtype, char *to, thx_dtype from_dtype, const char *from, int64_t count);
  /* Repeats one element. */
  void (*fill)(char *to, thx_dtype dtype, const char *element, int64_t count, bool streams);
  /* One dtype, with adjacent elements along the rows of `to` and down the columns of `from`. */
  void (*transpose)(const thx_plane *plane);

  /* Stores that bypass the caches. A table has all three of these or none. */
  void (*stream)(char *to, const char *from, int64_t nbytes);
  /* A transpose of 4- or 8-byte elements. Each row of `to` is exactly one aligned cache line, and
   * there are at least as many rows as columns. */
  void (*stream_strip)(const thx_plane *strip);
  /* A thread that has streamed calls this before others may read. */
  void (*fence)(void);
} thx_copy_kernels;

extern __attribute__((visibility("hidden"))) const thx_copy_kernels thx_portable_kernels;
/* The best table for this processor. */
extern __attribute__((visibility("hidden"))) const thx_copy_kernels *thx_kernels;

void thx_cast_portable(thx_dtype to_dtype, char *to, thx_dtype from_dtype, const char *from,
                       int64_t count);
/* One dtype and any steps, in row-major order. */
void thx_move_strided(const thx_plane *plane);

#ifdef __x86_64__
#define THX_AVX2 __attribute__((target("avx2,f16c")))
extern const thx_copy_kernels thx_avx2_kernels;
void thx_cast_avx2(thx_dtype to_dtype, char *to, thx_dtype from_dtype, const char *from,
                   int64_t count);
void thx_transpose_avx2(const thx_plane *plane);
void thx_stream_strip_avx2(const thx_plane *strip);
#endif

#endif
