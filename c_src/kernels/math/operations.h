/* The table of operations: X(TH's name, implementation, its variant, operand types).
 *
 * The operand types read "outputs<inputs". T is the request's dtype; B, I, L, F and D are Byte,
 * Int, Long, Float and Double; and * is a list of T. */
#ifndef THX_KERNELS_MATH_OPERATIONS_H
#define THX_KERNELS_MATH_OPERATIONS_H

// clang-format off
#define THX_MAP1(X, name, formula) X(name, map, THX_FORMULA_##formula, "T<T")
#define THX_MAP2(X, name, formula) X(name, map, THX_FORMULA_##formula, "T<TT")
/* The form that takes a value, and the one that takes a second tensor. */
#define THX_MAP_PAIR(X, name) THX_MAP1(X, name, name) THX_MAP2(X, c##name, name)
#define THX_UNARY(X, name) THX_MAP1(X, name, name)
#define THX_COMPARISON(X, name)                   \
  X(name##Value, map, THX_FORMULA_##name, "B<T")   \
  X(name##Tensor, map, THX_FORMULA_##name, "B<TT") \
  THX_MAP1(X, name##ValueT, name) THX_MAP2(X, name##TensorT, name)
/* Along one dimension, and over all elements. */
#define THX_REDUCTION(X, name, variant) \
  X(name, reduce, variant, "T<T") X(name##all, reduce_all, variant, "<T")
#define THX_CONVOLUTION(X, name)                     \
  X(conv2D##name, conv2D, THX_PLANES_##name, "T<TT") \
  X(conv3D##name, conv3D, THX_PLANES_##name, "T<TT")

#define THX_OPERATIONS(X)                                                                     \
  THX_MAP1(X, add, add) THX_MAP2(X, cadd, add_scaled) THX_MAP1(X, add_scaled, add_scaled)     \
  THX_MAP1(X, sub, sub) THX_MAP2(X, csub, sub_scaled) THX_MAP1(X, sub_scaled, sub_scaled)     \
  THX_MAP_PAIR(X, mul) THX_MAP_PAIR(X, div) THX_MAP_PAIR(X, fmod) THX_MAP_PAIR(X, remainder)  \
  THX_MAP_PAIR(X, pow) THX_MAP_PAIR(X, lshift) THX_MAP_PAIR(X, rshift)                        \
  THX_MAP_PAIR(X, bitand) THX_MAP_PAIR(X, bitor) THX_MAP_PAIR(X, bitxor)                      \
  THX_MAP1(X, cmaxValue, max) THX_MAP2(X, cmax, max)                                          \
  THX_MAP1(X, cminValue, min) THX_MAP2(X, cmin, min)                                          \
  THX_MAP1(X, tpow, tpow) THX_MAP1(X, clamp, clamp)                                           \
  THX_MAP2(X, atan2, atan2) THX_MAP2(X, lerp, lerp)                                           \
  X(addcmul, map, THX_FORMULA_addcmul, "T<TTT")                                               \
  X(addcdiv, map, THX_FORMULA_addcdiv, "T<TTT")                                               \
  THX_COMPARISON(X, lt) THX_COMPARISON(X, le) THX_COMPARISON(X, gt)                           \
  THX_COMPARISON(X, ge) THX_COMPARISON(X, eq) THX_COMPARISON(X, ne)                           \
  THX_UNARY(X, neg) THX_UNARY(X, abs) THX_UNARY(X, sign) THX_UNARY(X, cinv)                   \
  THX_UNARY(X, sqrt) THX_UNARY(X, rsqrt) THX_UNARY(X, ceil) THX_UNARY(X, floor)               \
  THX_UNARY(X, round) THX_UNARY(X, trunc) THX_UNARY(X, frac) THX_UNARY(X, sigmoid)            \
  THX_UNARY(X, exp) THX_UNARY(X, expm1) THX_UNARY(X, log) THX_UNARY(X, log1p)                 \
  THX_UNARY(X, log2) THX_UNARY(X, log10) THX_UNARY(X, cos) THX_UNARY(X, acos)                 \
  THX_UNARY(X, cosh) THX_UNARY(X, sin) THX_UNARY(X, asin) THX_UNARY(X, sinh)                  \
  THX_UNARY(X, tan) THX_UNARY(X, atan) THX_UNARY(X, tanh) THX_UNARY(X, erf)                   \
  THX_UNARY(X, erfc) THX_UNARY(X, erfinv) THX_UNARY(X, lgamma) THX_UNARY(X, digamma)          \
  THX_UNARY(X, trigamma)                                                                      \
                                                                                              \
  THX_REDUCTION(X, sum, THX_SUM) THX_REDUCTION(X, prod, THX_PRODUCT)                          \
  THX_REDUCTION(X, mean, THX_MEAN) THX_REDUCTION(X, norm, THX_NORM)                           \
  THX_REDUCTION(X, var, THX_VARIANCE) THX_REDUCTION(X, std, THX_DEVIATION)                    \
  X(max, reduce, THX_MAXIMUM, "TL<T") X(maxall, reduce_all, THX_MAXIMUM, "<T")                \
  X(min, reduce, THX_MINIMUM, "TL<T") X(minall, reduce_all, THX_MINIMUM, "<T")                \
  X(logicalAnd, reduce, THX_ALL, "T<T") X(logicalAny, reduce, THX_ANY, "T<T")                 \
  X(logicalall, reduce_all, THX_ALL, "<T") X(logicalany, reduce_all, THX_ANY, "<T")           \
  X(logicalAndAll, reduce_all, THX_ALL, "<T") X(logicalAnyAll, reduce_all, THX_ANY, "<T")     \
  X(dot, reduce_all, THX_SUM, "<TT") X(dist, reduce_all, THX_NORM, "<TT")                     \
  X(trace, trace, 0, "<T") X(equal, equal, 0, "<TT") X(renorm, renorm, 0, "T<T")              \
  X(cumsum, scan, THX_SUM, "T<T") X(cumprod, scan, THX_PRODUCT, "T<T")                        \
  X(histc, histogram, THX_WHOLE, "T<T") X(bhistc, histogram, THX_BY_ROW, "T<T")               \
                                                                                              \
  X(sort, order, THX_SORT, "TL<T") X(topk, order, THX_TOP, "TL<T")                            \
  X(kthvalue, order, THX_KTH, "TL<T") X(median, order, THX_MEDIAN, "TL<T")                    \
  X(mode, order, THX_MODE, "TL<T") X(medianall, median_all, 0, "<T")                          \
                                                                                              \
  X(indexSelect, index_select, 0, "T<LT") X(gather, gather, 0, "T<LT")                        \
  X(indexCopy, index_update, THX_ASSIGN, "T<LT") X(scatter, scatter, THX_ASSIGN, "T<LT")      \
  X(indexAdd, index_update, THX_ADD, "T<LT") X(scatterAdd, scatter, THX_ADD, "T<LT")          \
  X(indexFill, index_update, THX_ASSIGN, "T<L") X(scatterFill, scatter, THX_ASSIGN, "T<L")    \
  X(take, take, 0, "T<LT") X(put, put, 0, "T<LT")                                             \
  X(maskedFill, masked_update, 0, "T<B") X(maskedCopy, masked_update, 0, "T<BT")              \
  X(maskedSelect, masked_select, 0, "T<BT") X(nonzero, nonzero, 0, "L<T")                     \
                                                                                              \
  X(addmm, product, THX_MM, "T<TTT") X(addmv, product, THX_MV, "T<TTT")                       \
  X(addr, product, THX_OUTER, "T<TTT") X(addbmm, product, THX_SUMMED_MM, "T<TTT")             \
  X(baddbmm, product, THX_BATCHED_MM, "T<TTT")                                                \
  X(cross, cross, 0, "T<TT") X(match, match, 0, "T<TT")                                       \
                                                                                              \
  X(gesv, gesv, 0, "TT<TT") X(trtrs, trtrs, 0, "TT<TT") X(gels, gels, 0, "TT<TT")             \
  X(potrs, potrs, 0, "T<TT") X(getri, getri, 0, "T<T") X(potri, potri, 0, "T<T")              \
  X(btrifact, btrifact, 0, "TII<T") X(btrisolve, btrisolve, 0, "T<TTI")                       \
  X(syev, syev, 0, "TT<T") X(geev, geev, 0, "TT<T")                                           \
  X(gesvd, gesvd, 0, "TTT<T") X(gesvd2, gesvd, 0, "TTTT<T")                                   \
  X(potrf, potrf, 0, "T<T") X(pstrf, pstrf, 0, "TI<T") X(qr, qr, 0, "TT<T")                   \
  X(geqrf, geqrf, 0, "TT<T") X(orgqr, orgqr, 0, "T<TT") X(ormqr, ormqr, 0, "T<TTT")           \
                                                                                              \
  THX_CONVOLUTION(X, mul) THX_CONVOLUTION(X, cmul) THX_CONVOLUTION(X, ger)                    \
  THX_CONVOLUTION(X, mv) THX_CONVOLUTION(X, Revger)                                           \
  X(conv2Dmm, conv2D, THX_PLANES_mm, "T<TT") X(conv2DRevgerm, conv2D, THX_PLANES_Revgerm, "T<TT") \
                                                                                              \
  X(zeros, constant, 0, "T<") X(zerosLike, constant, 0, "T<T")                                \
  X(ones, constant, 1, "T<") X(onesLike, constant, 1, "T<T")                                  \
  X(range, range, THX_CLOSED, "T<") X(arange, range, THX_HALF_OPEN, "T<")                     \
  X(linspace, space, THX_LINEAR, "T<") X(logspace, space, THX_LOGARITHMIC, "T<")              \
  X(eye, eye, 0, "T<") X(diag, diag, 0, "T<T") X(reshape, reshape, 0, "T<T")                  \
  X(tril, triangle, THX_LOWER, "T<T") X(triu, triangle, THX_UPPER, "T<T")                     \
  X(cat, cat, 0, "T<TT") X(catArray, cat, 0, "T<*")                                           \
                                                                                              \
  X(random, draw, THX_BITS, "T<") X(clampedRandom, draw, THX_INTEGER, "T<")                   \
  X(cappedRandom, draw, THX_INTEGER, "T<") X(geometric, draw, THX_GEOMETRIC, "T<")            \
  X(uniform, draw, THX_UNIFORM, "T<") X(rand, draw_sized, THX_UNIFORM, "T<")                  \
  X(normal, draw, THX_NORMAL, "T<") X(randn, draw_sized, THX_NORMAL, "T<")                    \
  X(exponential, draw, THX_EXPONENTIAL, "T<") X(cauchy, draw, THX_CAUCHY, "T<")               \
  X(logNormal, draw, THX_LOG_NORMAL, "T<") X(bernoulli, draw, THX_BERNOULLI, "T<")            \
  X(bernoulli_Tensor, bernoulli, 0, "T<T") X(bernoulli_FloatTensor, bernoulli, 0, "T<F")      \
  X(bernoulli_DoubleTensor, bernoulli, 0, "T<D")                                              \
  X(normal_means, normal, THX_MEANS, "T<T") X(normal_stddevs, normal, THX_SPREADS, "T<T")     \
  X(normal_means_stddevs, normal, THX_MEANS | THX_SPREADS, "T<TT")                            \
  X(randperm, permutation, 0, "T<") X(multinomial, multinomial, 0, "L<T")                     \
  X(multinomialAliasSetup, alias_setup, 0, "LT<T")                                            \
  X(multinomialAliasDraw, alias_draw, 0, "L<LT")                                              \
  X(getRNGState, get_state, 0, "B<") X(setRNGState, set_state, 0, "<B")
// clang-format on

#endif
