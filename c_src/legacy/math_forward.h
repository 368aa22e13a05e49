/* Turns the rows of the math tables into function bodies. Include it after the public headers. */
#ifndef THX_LEGACY_MATH_FORWARD_H
#define THX_LEGACY_MATH_FORWARD_H

#include "kernels/math/request.h"

/* Runs the request and returns its number. On failure it raises in the name of `function`. */
thx_wide thx_legacy_math(const thx_request *request, const char *function);

/* The body of a function, as an expression: THX_MATH_CALL(dtype, name, roles...). */
#define THX_MATH_CALL(type, name, ...) \
  thx_legacy_math(&(thx_request){.op = THX_OP_##name, .dtype = (type), __VA_ARGS__}, __func__)
/* The member of a thx_wide that holds a `type`. */
#define THX_WIDE_AS(type, wide) \
  _Generic((type)0, float : (wide).floating, double : (wide).floating, default : (wide).integer)

static inline thx_wide thx_wide_floating(double value) { return (thx_wide){.floating = value}; }
static inline thx_wide thx_wide_integer(int64_t value) { return (thx_wide){.integer = value}; }
/* An includer whose `real` is not a C number defines its own. */
#ifndef THX_WIDEN
#define THX_WIDEN(value)                \
  _Generic(value, float                 \
           : thx_wide_floating, double  \
           : thx_wide_floating, default \
           : thx_wide_integer)(value)
#endif

/* The roles. Each pads its list with zeros. */
#define THX_FIRST_THREE(f, a, b, c, ...) f(a), f(b), f(c)
#define THX_FIRST_FOUR(f, a, b, c, d, ...) f(a), f(b), f(c), f(d)
#define OUT(...) .outputs = {THX_FIRST_FOUR(THX_TENSOR, __VA_ARGS__, 0, 0, 0, 0)}
#define IN(...) .inputs = {THX_FIRST_THREE(THX_TENSOR, __VA_ARGS__, 0, 0, 0)}
#define THX_FOURTH(a, b, c, d, ...) d
#define VALUES(...)                                             \
  .values = {THX_FIRST_THREE(THX_WIDEN, __VA_ARGS__, 0, 0, 0)}, \
  .value_count = THX_FOURTH(__VA_ARGS__, 3, 2, 1, 0)
/* A NULL storage becomes a missing list, which is refused. */
#define SIZES(storage) \
  .list = (storage) ? (storage)->data : NULL, .count = {(storage) ? (storage)->size : 1}

#endif
