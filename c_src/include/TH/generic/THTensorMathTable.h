/* The math functions of one tensor type. Both their declarations and their definitions come from
 * this table, so it has no include guard. Include <TH/TH.h>, not this file.
 *
 * THX_MATH(name, (parameters), roles...) returns nothing, and THX_MATH_VALUE(type, ...) a number.
 * Among the roles, OUT tensors are written, IN tensors are read, and all are borrowed and not NULL.
 * A `result` is resized and `self` is not. Dimensions and indices count from 0.
 *
 * The includer defines those two macros; THX_T, THX_LONG and THX_BYTE as the tensor types; and
 * THX_MATH_FLOATING if the elements are floating-point. */

// clang-format off
#define THX_MATH_UNARY(name) THX_MATH(name, (THX_T *result, THX_T *a), OUT(result), IN(a))
#define THX_MATH_WITH_VALUE(name, Result) \
  THX_MATH(name, (Result *result, THX_T *a, real value), OUT(result), IN(a), VALUES(value))
#define THX_MATH_WITH_TENSOR(name, Result) \
  THX_MATH(name, (Result *result, THX_T *a, THX_T *b), OUT(result), IN(a, b))
/* name(result, a, value) and cname(result, a, b). The tensors need only equal element counts. */
#define THX_MATH_BINARY(name) THX_MATH_WITH_VALUE(name, THX_T) THX_MATH_WITH_TENSOR(c##name, THX_T)
#define THX_MATH_COMPARISON(name)                                                        \
  THX_MATH_WITH_VALUE(name##Value, THX_BYTE) THX_MATH_WITH_VALUE(name##ValueT, THX_T)    \
  THX_MATH_WITH_TENSOR(name##Tensor, THX_BYTE) THX_MATH_WITH_TENSOR(name##TensorT, THX_T)
#define THX_MATH_REDUCTION(name)                                                         \
  THX_MATH(name, (THX_T *result, THX_T *a, int dim, int keepdim),                        \
           OUT(result), IN(a), .dim = dim, .keepdim = keepdim)
#define THX_MATH_SELECTION(name)                                                         \
  THX_MATH(name, (THX_T *result, THX_LONG *indices, THX_T *a, int dim, int keepdim),     \
           OUT(result, indices), IN(a), .dim = dim, .keepdim = keepdim)
#define THX_MATH_SPREAD(name)                                                            \
  THX_MATH(name, (THX_T *result, THX_T *a, int dim, int biased, int keepdim),            \
           OUT(result), IN(a), .dim = dim, .flag = biased, .keepdim = keepdim)           \
  THX_MATH_VALUE(accreal, name##all, (THX_T *a, int biased), IN(a), .flag = biased)
/* result = beta * base + alpha * (a times b). With a beta of 0, base gives only the shape. */
#define THX_MATH_PRODUCT(name)                                                           \
  THX_MATH(name, (THX_T *result, real beta, THX_T *base, real alpha, THX_T *a, THX_T *b), \
           OUT(result), IN(base, a, b), VALUES(beta, alpha))

/* ---- Element by element ---- */

THX_MATH_UNARY(neg) THX_MATH_UNARY(abs) THX_MATH_UNARY(sign)
THX_MATH_WITH_VALUE(add, THX_T) THX_MATH_WITH_VALUE(sub, THX_T)
THX_MATH_BINARY(mul) THX_MATH_BINARY(div) THX_MATH_BINARY(fmod) THX_MATH_BINARY(remainder)
THX_MATH_BINARY(pow) THX_MATH_BINARY(lshift) THX_MATH_BINARY(rshift)
THX_MATH_WITH_VALUE(bitand, THX_T) THX_MATH_WITH_TENSOR(cbitand, THX_T)
THX_MATH_WITH_VALUE(bitor, THX_T) THX_MATH_WITH_TENSOR(cbitor, THX_T)
THX_MATH_BINARY(bitxor)
THX_MATH_WITH_VALUE(cmaxValue, THX_T) THX_MATH_WITH_TENSOR(cmax, THX_T)
THX_MATH_WITH_VALUE(cminValue, THX_T) THX_MATH_WITH_TENSOR(cmin, THX_T)
THX_MATH_COMPARISON(lt) THX_MATH_COMPARISON(le) THX_MATH_COMPARISON(gt)
THX_MATH_COMPARISON(ge) THX_MATH_COMPARISON(eq) THX_MATH_COMPARISON(ne)
THX_MATH(tpow, (THX_T *result, real base, THX_T *a), OUT(result), IN(a), VALUES(base))
THX_MATH(clamp, (THX_T *result, THX_T *a, real low, real high),
         OUT(result), IN(a), VALUES(low, high))
THX_MATH(cadd, (THX_T *result, THX_T *a, real scale, THX_T *b),
         OUT(result), IN(a, b), VALUES(scale))
THX_MATH(csub, (THX_T *result, THX_T *a, real scale, THX_T *b),
         OUT(result), IN(a, b), VALUES(scale))
THX_MATH(add_scaled, (THX_T *result, THX_T *a, real value, real scale),
         OUT(result), IN(a), VALUES(value, scale))
THX_MATH(sub_scaled, (THX_T *result, THX_T *a, real value, real scale),
         OUT(result), IN(a), VALUES(value, scale))
THX_MATH(addcmul, (THX_T *result, THX_T *base, real scale, THX_T *a, THX_T *b),
         OUT(result), IN(base, a, b), VALUES(scale))
THX_MATH(addcdiv, (THX_T *result, THX_T *base, real scale, THX_T *a, THX_T *b),
         OUT(result), IN(base, a, b), VALUES(scale))

/* ---- Reductions and order ---- */

THX_MATH_VALUE(accreal, sumall, (THX_T *a), IN(a))
THX_MATH_VALUE(accreal, prodall, (THX_T *a), IN(a))
THX_MATH_VALUE(real, maxall, (THX_T *a), IN(a))
THX_MATH_VALUE(real, minall, (THX_T *a), IN(a))
THX_MATH_VALUE(real, medianall, (THX_T *a), IN(a))
THX_MATH_VALUE(accreal, trace, (THX_T *a), IN(a))
THX_MATH_VALUE(accreal, dot, (THX_T *a, THX_T *b), IN(a, b))
THX_MATH_VALUE(int, equal, (THX_T *a, THX_T *b), IN(a, b))
THX_MATH_REDUCTION(sum) THX_MATH_REDUCTION(prod)
THX_MATH_SELECTION(max) THX_MATH_SELECTION(min) THX_MATH_SELECTION(median) THX_MATH_SELECTION(mode)
THX_MATH(cumsum, (THX_T *result, THX_T *a, int dim), OUT(result), IN(a), .dim = dim)
THX_MATH(cumprod, (THX_T *result, THX_T *a, int dim), OUT(result), IN(a), .dim = dim)
/* k counts from 1. */
THX_MATH(kthvalue, (THX_T *result, THX_LONG *indices, THX_T *a, long k, int dim, int keepdim),
         OUT(result, indices), IN(a), .count = {k}, .dim = dim, .keepdim = keepdim)
THX_MATH(sort, (THX_T *result, THX_LONG *indices, THX_T *a, int dim, int descending),
         OUT(result, indices), IN(a), .dim = dim, .flag = descending)
THX_MATH(topk,
         (THX_T *result, THX_LONG *indices, THX_T *a, long k, int dim, int largest, int sorted),
         OUT(result, indices), IN(a), .count = {k, sorted}, .dim = dim, .flag = largest)

/* ---- Indices and masks ---- */

/* legacy/index_base.c defines these, so legacy/math.c leaves them out. */
#ifndef THX_WITHOUT_INDEXED
#define THX_INDEXED(name, parameters, arguments, ...) THX_MATH(name, parameters, __VA_ARGS__)
#include "THTensorIndexTable.h"
#undef THX_INDEXED
#endif
THX_MATH(take, (THX_T *result, THX_T *source, THX_LONG *index), OUT(result), IN(index, source))
THX_MATH(put, (THX_T *self, THX_LONG *index, THX_T *source, int accumulate),
         OUT(self), IN(index, source), .flag = accumulate)
THX_MATH(maskedFill, (THX_T *self, THX_BYTE *mask, real value), OUT(self), IN(mask), VALUES(value))
THX_MATH(maskedCopy, (THX_T *self, THX_BYTE *mask, THX_T *source), OUT(self), IN(mask, source))
THX_MATH(maskedSelect, (THX_T *result, THX_T *source, THX_BYTE *mask),
         OUT(result), IN(mask, source))
THX_MATH(nonzero, (THX_LONG *result, THX_T *a), OUT(result), IN(a))

/* ---- Products ---- */

THX_MATH_PRODUCT(addmm) THX_MATH_PRODUCT(addmv) THX_MATH_PRODUCT(addr)
THX_MATH_PRODUCT(addbmm) THX_MATH_PRODUCT(baddbmm)
/* A negative dim means the first of size 3. */
THX_MATH(cross, (THX_T *result, THX_T *a, THX_T *b, int dim), OUT(result), IN(a, b), .dim = dim)
/* gain times the squared distance from each a[i] to each b[j]. */
THX_MATH(match, (THX_T *result, THX_T *a, THX_T *b, real gain), OUT(result), IN(a, b), VALUES(gain))

/* ---- Building tensors ---- */

THX_MATH(zeros, (THX_T *result, THX_SHAPE THLongStorage *size), OUT(result), SIZES(size))
THX_MATH(ones, (THX_T *result, THX_SHAPE THLongStorage *size), OUT(result), SIZES(size))
THX_MATH_UNARY(zerosLike) THX_MATH_UNARY(onesLike)
THX_MATH(reshape, (THX_T *result, THX_T *a, THX_SHAPE THLongStorage *size),
         OUT(result), IN(a), SIZES(size))
THX_MATH(eye, (THX_T *result, long rows, long columns), OUT(result), .count = {rows, columns})
THX_MATH(diag, (THX_T *result, THX_T *a, int k), OUT(result), IN(a), .count = {k})
THX_MATH(tril, (THX_T *result, THX_T *a, long k), OUT(result), IN(a), .count = {k})
THX_MATH(triu, (THX_T *result, THX_T *a, long k), OUT(result), IN(a), .count = {k})
/* range includes `stop`, and arange does not. */
THX_MATH(range, (THX_T *result, accreal start, accreal stop, accreal step),
         OUT(result), VALUES(start, stop, step))
THX_MATH(arange, (THX_T *result, accreal start, accreal stop, accreal step),
         OUT(result), VALUES(start, stop, step))

#ifdef THX_MATH_FLOATING
THX_MATH_UNARY(cinv) THX_MATH_UNARY(sqrt) THX_MATH_UNARY(rsqrt) THX_MATH_UNARY(sigmoid)
THX_MATH_UNARY(ceil) THX_MATH_UNARY(floor) THX_MATH_UNARY(round) THX_MATH_UNARY(trunc)
THX_MATH_UNARY(frac) THX_MATH_UNARY(exp) THX_MATH_UNARY(expm1)
THX_MATH_UNARY(log) THX_MATH_UNARY(log1p) THX_MATH_UNARY(log2) THX_MATH_UNARY(log10)
THX_MATH_UNARY(cos) THX_MATH_UNARY(acos) THX_MATH_UNARY(cosh)
THX_MATH_UNARY(sin) THX_MATH_UNARY(asin) THX_MATH_UNARY(sinh)
THX_MATH_UNARY(tan) THX_MATH_UNARY(atan) THX_MATH_UNARY(tanh)
THX_MATH_UNARY(erf) THX_MATH_UNARY(erfc) THX_MATH_UNARY(erfinv)
THX_MATH_UNARY(lgamma) THX_MATH_UNARY(digamma) THX_MATH_UNARY(trigamma)
THX_MATH_WITH_TENSOR(atan2, THX_T)
THX_MATH(lerp, (THX_T *result, THX_T *a, THX_T *b, real weight),
         OUT(result), IN(a, b), VALUES(weight))

THX_MATH_REDUCTION(mean) THX_MATH_SPREAD(var) THX_MATH_SPREAD(std)
THX_MATH_VALUE(accreal, meanall, (THX_T *a), IN(a))
THX_MATH_VALUE(accreal, normall, (THX_T *a, real p), IN(a), VALUES(p))
THX_MATH_VALUE(accreal, dist, (THX_T *a, THX_T *b, real p), IN(a, b), VALUES(p))
THX_MATH(norm, (THX_T *result, THX_T *a, real p, int dim, int keepdim),
         OUT(result), IN(a), VALUES(p), .dim = dim, .keepdim = keepdim)
THX_MATH(renorm, (THX_T *result, THX_T *a, real p, int dim, real limit),
         OUT(result), IN(a), VALUES(p, limit), .dim = dim)
/* Equal bounds mean those of the data. bhistc makes one histogram per row. */
THX_MATH(histc, (THX_T *result, THX_T *a, long bins, real low, real high),
         OUT(result), IN(a), VALUES(low, high), .count = {bins})
THX_MATH(bhistc, (THX_T *result, THX_T *a, long bins, real low, real high),
         OUT(result), IN(a), VALUES(low, high), .count = {bins})
THX_MATH(linspace, (THX_T *result, real start, real stop, long n),
         OUT(result), VALUES(start, stop), .count = {n})
THX_MATH(logspace, (THX_T *result, real start, real stop, long n),
         OUT(result), VALUES(start, stop), .count = {n})
#endif
    // clang-format on
