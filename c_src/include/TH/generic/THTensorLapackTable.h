/* Linear algebra on Float and Double tensors, in the form of THTensorMathTable.h.
 *
 * Every result is resized. Most matrices come out column-major. An input may be its own result,
 * and where a row says `x ? x : y`, a NULL input stands for that result. Only the first letter of
 * an option is read. */

// clang-format off
#define THX_LETTERS(...) .list = &(thx_options){.letters = {__VA_ARGS__}}

/* ---- Solving a * x = b. `b` is a matrix, or a vector that is taken as one column. ---- */

THX_MATH(gesv, (THX_T *x, THX_T *lu, THX_T *b, THX_T *a), OUT(x, lu), IN(b ? b : x, a ? a : lu))
/* For a triangular `a`. */
THX_MATH(trtrs, (THX_T *x, THX_T *copy_of_a, THX_T *b, THX_T *a,
                 const char *uplo, const char *trans, const char *diag),
         OUT(x, copy_of_a), IN(b ? b : x, a ? a : copy_of_a), THX_LETTERS(uplo, trans, diag))
/* Least squares, for an `a` of full rank. */
THX_MATH(gels, (THX_T *x, THX_T *qr, THX_T *b, THX_T *a), OUT(x, qr), IN(b ? b : x, a ? a : qr))
THX_MATH(getri, (THX_T *inverse, THX_T *a), OUT(inverse), IN(a ? a : inverse))
/* LU factors of a batch of square matrices, and solving with them. `info` gets LAPACK's code for
 * each matrix; if it is NULL, a singular matrix is an error. `pivot` must not be 0. */
THX_MATH(btrifact, (THX_T *lu, THIntTensor *pivots, THIntTensor *info, int pivot, THX_T *a),
         OUT(lu, pivots, info ? info : pivots), IN(a), .flag = info != NULL, .count = {pivot})
THX_MATH(btrisolve, (THX_T *x, THX_T *b, THX_T *lu, THIntTensor *pivots), OUT(x), IN(b, lu, pivots))

/* ---- Eigenvalues and singular values ---- */

/* For a symmetric `a`. The values ascend. */
THX_MATH(syev, (THX_T *values, THX_T *vectors, THX_T *a, const char *jobz, const char *uplo),
         OUT(values, vectors), IN(a ? a : vectors), THX_LETTERS(jobz, uplo))
/* Each row of `values` is a real and an imaginary part. With "N", `vectors` may be NULL. */
THX_MATH(geev, (THX_T *values, THX_T *vectors, THX_T *a, const char *jobvr),
         OUT(values, vectors ? vectors : values), IN(a), .flag = vectors != NULL,
         THX_LETTERS(jobvr))
/* a = u * diag(s) * v'. gesvd2 also gives what LAPACK left in its copy of `a`. */
THX_MATH(gesvd, (THX_T *u, THX_T *s, THX_T *v, THX_T *a, const char *jobu),
         OUT(u, s, v), IN(a), THX_LETTERS(jobu))
THX_MATH(gesvd2, (THX_T *u, THX_T *s, THX_T *v, THX_T *remains, THX_T *a, const char *jobu),
         OUT(u, s, v, remains), IN(a ? a : remains), THX_LETTERS(jobu))

/* ---- Cholesky: the factor of `a`, and then a solution and the inverse from that factor ---- */

THX_MATH(potrf, (THX_T *factor, THX_T *a, const char *uplo),
         OUT(factor), IN(a ? a : factor), THX_LETTERS(uplo))
THX_MATH(potrs, (THX_T *x, THX_T *b, THX_T *factor, const char *uplo),
         OUT(x), IN(b ? b : x, factor), THX_LETTERS(uplo))
THX_MATH(potri, (THX_T *inverse, THX_T *factor, const char *uplo),
         OUT(inverse), IN(factor ? factor : inverse), THX_LETTERS(uplo))
/* With pivoting. The pivots count from 1, and a negative tolerance means LAPACK's default. */
THX_MATH(pstrf, (THX_T *factor, THIntTensor *pivots, THX_T *a, const char *uplo, real tolerance),
         OUT(factor, pivots), IN(a), VALUES(tolerance), THX_LETTERS(uplo))

/* ---- QR. geqrf gives Q as reflectors, orgqr forms Q from them, and ormqr multiplies by Q. ---- */

THX_MATH(qr, (THX_T *q, THX_T *r, THX_T *a), OUT(q, r), IN(a))
THX_MATH(geqrf, (THX_T *reflectors, THX_T *tau, THX_T *a),
         OUT(reflectors, tau), IN(a ? a : reflectors))
THX_MATH(orgqr, (THX_T *q, THX_T *reflectors, THX_T *tau),
         OUT(q), IN(reflectors ? reflectors : q, tau))
THX_MATH(ormqr, (THX_T *result, THX_T *reflectors, THX_T *tau, THX_T *c,
                 const char *side, const char *trans),
         OUT(result), IN(reflectors ? reflectors : result, tau, c), THX_LETTERS(side, trans))
// clang-format on
