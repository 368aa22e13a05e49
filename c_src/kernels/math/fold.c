/* Every reduction is a term for each element, then one of four folds, then a last step. */
#include "kernels/math/fold.h"

#include <math.h>

#include "kernels/math/formulas.h"
#include "kernels/math/integer_dot.h"
#include "kernels/math/vectorize.h"

/* ---- Folds ---- */

enum { PARTS = 16 }; /* independent totals, which let one line use the vector units */

typedef struct {
  thx_wide identity;
  void (*along)(void *total, const void *values, int64_t count);
  void (*across)(void *totals, const void *values, int64_t count);
  void (*running)(void *total, const void *values, int64_t count, void *totals);
} fold;

#define PARAMETERS (void *totals, const void *values, int64_t count)
#define DEFINE_FOLD(name, T, member, start, combined)                                              \
  THX_ALWAYS_INLINE T name##_step(T total, T x) { return (T)(combined); }                          \
  THX_VECTORIZED(name##_across, PARAMETERS, (totals, values, count)) {                             \
    T *total = totals;                                                                             \
    THX_INDEPENDENT for (int64_t i = 0; i < count; i++) {                                          \
      total[i] = name##_step(total[i], ((const T *)values)[i]);                                    \
    }                                                                                              \
  }                                                                                                \
  THX_VECTORIZED(name##_along, PARAMETERS, (totals, values, count)) {                              \
    const T *x = values;                                                                           \
    T total = *(T *)totals, parts[PARTS];                                                          \
    if (count >= 2 * PARTS) {                                                                      \
      for (int p = 0; p < PARTS; p++) parts[p] = start;                                            \
      for (; count >= PARTS; count -= PARTS, x += PARTS) {                                         \
        KEEP_LOOP for (int p = 0; p < PARTS; p++) parts[p] = name##_step(parts[p], x[p]);          \
      }                                                                                            \
      for (int p = 0; p < PARTS; p++) total = name##_step(total, parts[p]);                        \
    }                                                                                              \
    for (int64_t i = 0; i < count; i++) total = name##_step(total, x[i]);                          \
    *(T *)totals = total;                                                                          \
  }                                                                                                \
  static void name##_running(void *start_total, const void *values, int64_t count, void *totals) { \
    T total = *(T *)start_total;                                                                   \
    for (int64_t i = 0; i < count; i++) {                                                          \
      ((T *)totals)[i] = total = name##_step(total, ((const T *)values)[i]);                       \
    }                                                                                              \
    *(T *)start_total = total;                                                                     \
  }                                                                                                \
  static const fold name = {{.member = start}, name##_along, name##_across, name##_running};

/* Unrolled early, the loop would be lost to gcc's vectoriser. */
#ifdef __clang__
#define KEEP_LOOP
#else
#define KEEP_LOOP _Pragma("GCC unroll 4")
#endif

DEFINE_FOLD(integer_sum, int64_t, integer, 0, (uint64_t)total + (uint64_t)x)
DEFINE_FOLD(integer_product, int64_t, integer, 1, (uint64_t)total *(uint64_t)x)
DEFINE_FOLD(integer_maximum, int64_t, integer, INT64_MIN, x > total ? x : total)
DEFINE_FOLD(integer_minimum, int64_t, integer, INT64_MAX, x < total ? x : total)
DEFINE_FOLD(floating_sum, double, floating, 0, total + x)
DEFINE_FOLD(floating_product, double, floating, 1, total *x)
/* A NaN wins, and stays. */
DEFINE_FOLD(floating_maximum, double, floating, -INFINITY, ((x > total) | (x != x)) ? x : total)
DEFINE_FOLD(floating_minimum, double, floating, INFINITY, ((x < total) | (x != x)) ? x : total)

static const fold *const folds[][2] = {[THX_SUM] = {&integer_sum, &floating_sum},
                                       [THX_PRODUCT] = {&integer_product, &floating_product},
                                       [THX_MAXIMUM] = {&integer_maximum, &floating_maximum},
                                       [THX_MINIMUM] = {&integer_minimum, &floating_minimum}};

/* ---- Terms. All but the first are for doubles. ---- */

typedef enum { ELEMENT, NONZERO, MAGNITUDE, POWER, SQUARE, SQUARED_GAP } term_kind;

typedef struct {
  term_kind kind;
  double p;              /* for POWER */
  const double *centers; /* for SQUARED_GAP: one for each line */
} term;

#define EACH(expression)                                                   \
  THX_INDEPENDENT for (int64_t i = 0; i < count; i++) out[i] = expression; \
  break

/* `y` has a value for each element, or is NULL if `p` is the value for all. */
THX_VECTORIZED(make_terms,
               (term_kind kind, double *out, const double *x, const double *y, double p,
                int64_t count),
               (kind, out, x, y, p, count)) {
  switch (kind) {
    case NONZERO:
      EACH(x[i] != 0 ? 1.0 : 0.0);
    case MAGNITUDE:
      EACH(fabs(x[i]));
    case POWER:
      EACH(p == 3 ? fabs(x[i]) * x[i] * x[i] : pow(fabs(x[i]), p));
    case SQUARE:
      EACH(x[i] * x[i]);
    default:
      if (y) {
        EACH((x[i] - y[i]) * (x[i] - y[i]));
      }
      EACH((x[i] - p) * (x[i] - p));
  }
}

static const void *join_partner(const thx_lines *lines, const term *rule, int64_t begin,
                                int64_t count, const void *values, thx_block *buffer) {
  thx_block spare;
  const void *others = thx_stream_read(lines->partner, begin, count, lines->wide, &spare);
  thx_formula formula = rule->kind == ELEMENT ? THX_FORMULA_mul : THX_FORMULA_sub;
  thx_formula_for(formula, lines->wide)(buffer, (const void *[]){values, others, values, values},
                                        count);
  return buffer;
}

/* `line` is which of the rule's centers the elements share, unless they lie across the lines. */
static const void *read_terms(const thx_lines *lines, const term *rule, int64_t line, int64_t begin,
                              int64_t count, thx_block *buffer) {
  const void *values = thx_stream_read(&lines->stream, begin, count, lines->wide, buffer);
  if (lines->partner) values = join_partner(lines, rule, begin, count, values, buffer);
  if (rule->kind == ELEMENT) return values;
  make_terms(rule->kind, buffer->floats, values, lines->across ? rule->centers : NULL,
             rule->centers ? rule->centers[line] : rule->p, count);
  return buffer;
}

/* ---- Lines ---- */

static void fold_lines(const thx_lines *self, int64_t first, int64_t count, thx_reduction which,
                       term rule, thx_block *totals) {
  bool is_floating = self->wide == THX_DTYPE_Double;
  const fold *method = folds[which][is_floating];
  thx_block buffer;
  for (int64_t i = 0; i < count; i++) totals->integers[i] = method->identity.integer;
  for (int64_t at = 0; self->across && at < self->length; at++) {
    int64_t begin = at * self->count + first;
    method->across(totals, read_terms(self, &rule, 0, begin, count, &buffer), count);
  }
  for (int64_t line = 0; !self->across && line < count; line++) {
    THX_EACH_BLOCK(at, part, self->length) {
      int64_t begin = (first + line) * self->length + at;
      const void *terms = read_terms(self, &rule, line, begin, part, &buffer);
      method->along(&totals->integers[line], terms, part);
    }
  }
}

static void norm_lines(const thx_lines *self, int64_t first, int64_t count, double p,
                       thx_block *results) {
  term_kind kind = p == 0 ? NONZERO : p == 1 || isinf(p) ? MAGNITUDE : p == 2 ? SQUARE : POWER;
  thx_reduction which = !isinf(p) ? THX_SUM : p > 0 ? THX_MAXIMUM : THX_MINIMUM;
  fold_lines(self, first, count, which, (term){.kind = kind, .p = p}, results);
  for (int64_t i = 0; i < count; i++) {
    double *total = &results->floats[i];
    if (self->length == 0) *total = 0;
    if (kind == SQUARE) *total = sqrt(*total);
    if (kind == POWER) *total = pow(*total, 1 / p);
  }
}

static void divide(thx_block *block, int64_t count, double divisor) {
  for (int64_t i = 0; i < count; i++) block->floats[i] /= divisor;
}

void thx_lines_reduce(const thx_lines *self, int64_t first, int64_t count, thx_reduction reduction,
                      double parameter, thx_block *results) {
  thx_block means;
  switch (reduction) {
    case THX_MEAN:
      fold_lines(self, first, count, THX_SUM, (term){.kind = ELEMENT}, results);
      divide(results, count, (double)self->length);
      break;
    case THX_VARIANCE:
    case THX_DEVIATION:
      thx_lines_reduce(self, first, count, THX_MEAN, 0, &means);
      fold_lines(self, first, count, THX_SUM, (term){SQUARED_GAP, 0, means.floats}, results);
      divide(results, count, (double)self->length - parameter);
      for (int64_t i = 0; reduction == THX_DEVIATION && i < count; i++) {
        results->floats[i] = sqrt(results->floats[i]);
      }
      break;
    case THX_NORM:
      norm_lines(self, first, count, parameter, results);
      break;
    case THX_ALL:
    case THX_ANY: /* of bytes, which are not negative */
      fold_lines(self, first, count, reduction == THX_ALL ? THX_MINIMUM : THX_MAXIMUM,
                 (term){.kind = ELEMENT}, results);
      for (int64_t i = 0; i < count; i++) results->integers[i] = results->integers[i] != 0;
      break;
    default:
      fold_lines(self, first, count, reduction, (term){.kind = ELEMENT}, results);
  }
}

/* ---- Running totals ---- */

static void scan_across(const thx_lines *self, const fold *method, const thx_stream *out) {
  thx_block totals, buffer;
  THX_EACH_BLOCK(first, count, self->count) {
    for (int64_t i = 0; i < count; i++) totals.integers[i] = method->identity.integer;
    for (int64_t begin = first; begin < self->length * self->count; begin += self->count) {
      method->across(&totals, thx_stream_read(&self->stream, begin, count, self->wide, &buffer),
                     count);
      thx_stream_write(out, begin, count, self->wide, &totals);
    }
  }
}

static void scan_along(const thx_lines *self, const fold *method, const thx_stream *out) {
  thx_block buffer;
  for (int64_t line = 0; line < self->count; line++) {
    thx_wide total = method->identity;
    THX_EACH_BLOCK(at, count, self->length) {
      int64_t begin = line * self->length + at;
      void *direct = thx_stream_direct(out, begin, self->wide);
      method->running(&total, thx_stream_read(&self->stream, begin, count, self->wide, &buffer),
                      count, direct ? direct : &buffer);
      if (!direct) thx_stream_write(out, begin, count, self->wide, &buffer);
    }
  }
}

void thx_lines_scan(const thx_lines *self, thx_reduction reduction, const thx_stream *out) {
  (self->across ? scan_across : scan_along)(self, folds[reduction][self->wide == THX_DTYPE_Double],
                                            out);
}

/* ---- Where an extreme lies ---- */

#define IS_TARGET(x, target) (((x) == (target)) | ((x) != (x)))

/* Sets places[i] to `at` where values[i] is its target. */
THX_VECTORIZED(mark_targets,
               (bool is_floating, const void *values, const thx_block *targets, int64_t count,
                int64_t at, int64_t *places),
               (is_floating, values, targets, count, at, places)) {
  int64_t *out = places;
  const double *floats = values;
  const int64_t *integers = values;
  switch ((int)is_floating) {
    case true:
      EACH(IS_TARGET(floats[i], targets->floats[i]) ? at : out[i]);
    default:
      EACH(integers[i] == targets->integers[i] ? at : out[i]);
  }
}

static int64_t find_along(const thx_lines *self, int64_t line, thx_wide target) {
  thx_block buffer;
  THX_EACH_BLOCK(at, count, self->length) {
    const void *values =
        thx_stream_read(&self->stream, line * self->length + at, count, self->wide, &buffer);
    int64_t i = 0;
    if (self->wide == THX_DTYPE_Double) {
      while (i < count && islessgreater(((const double *)values)[i], target.floating)) i++;
      while (i < count && !IS_TARGET(((const double *)values)[i], target.floating)) i++;
    } else {
      while (i < count && ((const int64_t *)values)[i] != target.integer) i++;
    }
    if (i < count) return at + i;
  }
  return 0;
}

void thx_lines_find(const thx_lines *self, int64_t first, int64_t count, const thx_block *targets,
                    int64_t *places) {
  thx_block buffer;
  for (int64_t i = 0; i < count; i++) {
    thx_wide target = {.integer = targets->integers[i]};
    places[i] = self->across ? 0 : find_along(self, first + i, target);
  }
  for (int64_t at = self->length - 1; self->across && at >= 0; at--) {
    const void *values =
        thx_stream_read(&self->stream, at * self->count + first, count, self->wide, &buffer);
    mark_targets(self->wide == THX_DTYPE_Double, values, targets, count, at, places);
  }
}

void thx_lines_along(thx_lines *self, const thx_operand *operand, int dim) {
  const thx_geometry *geometry = &operand->geometry;
  self->wide = thx_wide_dtype(operand->dtype);
  self->length = geometry->size[dim];
  self->count = operand->numel / self->length;
  self->across = self->count >= PARTS && (geometry->stride[dim] != 1 || self->length < 2 * PARTS);
  self->partner = NULL;
  thx_stream_init_moved(&self->stream, operand, dim, self->across);
}

thx_wide thx_view_reduce(const thx_operand *self, const thx_operand *partner,
                         thx_reduction reduction, double parameter) {
  thx_lines line;
  thx_stream other;
  thx_block result;
  line.wide = thx_wide_dtype(self->dtype);
  line.count = 1;
  line.length = self->numel;
  line.across = false;
  line.partner = partner ? &other : NULL;
  thx_stream_init(&line.stream, self);
  if (partner) thx_stream_init(&other, partner);
  if (partner && reduction == THX_SUM && thx_has_integer_dot(self->dtype)) {
    return (thx_wide){.integer = thx_integer_dot(&line.stream, &other, self->numel)};
  }
  thx_lines_reduce(&line, 0, 1, reduction, parameter, &result);
  return (thx_wide){.integer = result.integers[0]};
}
