/* The math rows, for one element type: compile with -Dreal=float -DReal=Float -DFLOATING.
 * Both libraries are reached through the same function pointers. */
#include <dlfcn.h>
#include <stdlib.h>
#include <time.h>

#include <TH/TH.h>

/* X(the row's name, the function, its arguments). r is the result; x and y are matrices and xt is
 * the transpose of x; u, v and w are vectors; `places` receives indices, and `index` holds some. */
// clang-format off
#define WRITING_ROWS(X)                                           \
  X("add", add, r, x, 2)                                          \
  X("mul", mul, r, x, 2)                                          \
  X("div", div, r, x, 3)                                          \
  X("cadd", cadd, r, x, 2, y)                                     \
  X("cadd, one side transposed", cadd, r, xt, 2, y)               \
  X("cmul", cmul, r, x, y)                                        \
  X("cdiv", cdiv, r, x, y)                                        \
  X("addcmul", addcmul, r, x, 2, x, y)                            \
  X("clamp", clamp, r, x, 3, 7)                                   \
  X("abs", abs, r, x)                                             \
  X("gtValue", gtValue, flags, x, 5)                              \
  X("sum over rows", sum, r, x, 0, 1)                             \
  X("sum over columns", sum, r, x, 1, 1)                          \
  X("max over rows", max, r, places, x, 0, 1)                     \
  X("max over columns", max, r, places, x, 1, 1)                  \
  X("cumsum", cumsum, r, x, 1)                                    \
  X("sort", sort, r, places, x, 1, 0)                             \
  X("addmv", addmv, w, 1, u, 2, x, v)                             \
  X("addr", addr, r, 1, x, 2, u, v)                               \
  X("addmm", addmm, r, 1, x, 2, x, y)                             \
  X("indexSelect", indexSelect, r, x, 0, index)                   \
  X("maskedFill", maskedFill, r, mask, 1)                         \
  X("cat", cat, r, x, y, 0)                                       \
  X("random", random, r, generator)                               \
  IF_FLOATING(X("uniform", uniform, r, generator, 0, 1)           \
              X("sqrt", sqrt, r, x)                               \
              X("exp", exp, r, x)                                 \
              X("log", log, r, x)                                 \
              X("tanh", tanh, r, x)                               \
              X("sigmoid", sigmoid, r, x))
#define RETURNING_ROWS(X)                                         \
  X("sumall", sumall, x)                                          \
  X("maxall", maxall, x)                                          \
  X("dot", dot, x, y)                                             \
  IF_FLOATING(X("normall", normall, x, 2))
// clang-format on

#ifdef FLOATING
#define IF_FLOATING(rows) rows
#else
#define IF_FLOATING(rows)
#endif

#define NAME(name, ...) name,
const char *const row_names[] = {WRITING_ROWS(NAME) RETURNING_ROWS(NAME)};
const int row_count = sizeof row_names / sizeof *row_names;

typedef struct {
  void *library;
  THTensor *r, *x, *y, *xt, *u, *v, *w;
  THLongTensor *places, *index;
  THByteTensor *flags, *mask;
  THGenerator *generator;
  double answer;
} operands;

#define TEXT(symbol) #symbol
/* A function of `self->library`. */
#define FIND(symbol) ((__typeof__(symbol) *)dlsym(self->library, TEXT(symbol)))

/* Numbers from 1 to 10, the same in every library. */
static THTensor *new_filled(operands *self, long rows, long columns, unsigned seed) {
  THTensor *tensor = FIND(THTensor_(newWithSize2d))(rows, columns);
  real *data = FIND(THTensor_(data))(tensor);
  for (long i = 0; i < rows * labs(columns); i++) data[i] = (real)(1 + rand_r(&seed) % 9000 / 1e3);
  return tensor;
}

operands *new_operands(void *library, long side, long index_base) {
  operands *self = calloc(1, sizeof *self);
  self->library = library;
  self->r = new_filled(self, side, side, 1);
  self->x = new_filled(self, side, side, 2);
  self->y = new_filled(self, side, side, 3);
  self->u = new_filled(self, side, -1, 4);
  self->v = new_filled(self, side, -1, 5);
  self->w = new_filled(self, side, -1, 6);
  self->xt = FIND(THTensor_(newTranspose))(self->x, 0, 1);
  self->places = FIND(THLongTensor_new)();
  self->index = FIND(THLongTensor_newWithSize1d)(side);
  for (long i = 0; i < side; i++) {
    FIND(THLongTensor_set1d)(self->index, i, i * 7 % side + index_base);
  }
  self->flags = FIND(THByteTensor_new)();
  self->mask = FIND(THByteTensor_new)();
  FIND(THTensor_(gtValue))(self->mask, self->y, 5);
  self->generator = FIND(THGenerator_new)();
  FIND(THRandom_manualSeed)(self->generator, 1);
  return self;
}

void free_operands(operands *self) {
  THTensor *tensors[] = {self->r, self->x, self->y, self->xt, self->u, self->v, self->w};
  for (size_t i = 0; i < sizeof tensors / sizeof *tensors; i++) FIND(THTensor_(free))(tensors[i]);
  FIND(THLongTensor_free)(self->places), FIND(THLongTensor_free)(self->index);
  FIND(THByteTensor_free)(self->flags), FIND(THByteTensor_free)(self->mask);
  FIND(THGenerator_free)(self->generator);
  free(self);
}

/* One number that depends on every value that a row may have written, and on its place. */
double checksum(operands *self) {
  double sum = self->answer + (double)FIND(THByteTensor_sumall)(self->flags);
  THTensor *results[] = {self->r, self->w};
  for (int which = 0; which < 2; which++) {
    real *data = FIND(THTensor_(data))(results[which]);
    long count = FIND(THTensor_(nElement))(results[which]);
    for (long i = 0; i < count; i++) sum += (double)data[i] * (double)(1 + i % 7);
  }
  return sum;
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

double time_row(operands *self, int row, unsigned loops) {
  THTensor *r = self->r, *x = self->x, *y = self->y, *xt = self->xt;
  THTensor *u = self->u, *v = self->v, *w = self->w;
  THLongTensor *places = self->places, *index = self->index;
  THByteTensor *flags = self->flags, *mask = self->mask;
  THGenerator *generator = self->generator;
#define TIME(result, function, ...)                                    \
  if (row-- == 0) {                                                    \
    __typeof__(THTensor_(function)) *call = FIND(THTensor_(function)); \
    double start = now();                                              \
    for (unsigned i = 0; i < loops; i++) result (*call)(__VA_ARGS__);  \
    return now() - start;                                              \
  }
#define TIME_WRITING(name, ...) TIME(, __VA_ARGS__)
#define TIME_RETURNING(name, ...) TIME(self->answer =, __VA_ARGS__)
  WRITING_ROWS(TIME_WRITING)
  RETURNING_ROWS(TIME_RETURNING)
  return 0;
}
