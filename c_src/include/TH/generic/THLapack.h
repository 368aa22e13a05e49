/* The arguments are LAPACK's, and so is `info`: 0 for success, a positive code of the routine's, or
 * minus the position of a wrong argument. A TH error is raised when there is no LAPACK, for a NULL
 * array, for a pivot out of range, and for a NaN or an infinity given to syev, geev or gesvd. */
#ifndef TH_GENERIC_FILE
#define TH_GENERIC_FILE "generic/THLapack.h"
#else

TH_API void THLapack_(gesv)(int n, int nrhs, THX_COLUMNS(n, n, lda) real *a, int lda,
                            THX_LENGTH(n) int *ipiv, THX_COLUMNS(n, nrhs, ldb) real *b, int ldb,
                            THX_LENGTH(1) int *info);
TH_API void THLapack_(trtrs)(char uplo, char trans, char diag, int n, int nrhs,
                             THX_COLUMNS(n, n, lda) real *a, int lda,
                             THX_COLUMNS(n, nrhs, ldb) real *b, int ldb, THX_LENGTH(1) int *info);
TH_API void THLapack_(gels)(char trans, int m, int n, int nrhs, THX_COLUMNS(m, n, lda) real *a,
                            int lda, THX_COLUMNS(THMax(m, n), nrhs, ldb) real *b, int ldb,
                            THX_LENGTH(THMax(lwork, 1)) real *work, int lwork,
                            THX_LENGTH(1) int *info);
TH_API void THLapack_(syev)(char jobz, char uplo, int n, THX_COLUMNS(n, n, lda) real *a, int lda,
                            THX_LENGTH(n) real *w, THX_LENGTH(THMax(lwork, 1)) real *work,
                            int lwork, THX_LENGTH(1) int *info);
TH_API void THLapack_(geev)(char jobvl, char jobvr, int n, THX_COLUMNS(n, n, lda) real *a, int lda,
                            THX_LENGTH(n) real *wr, THX_LENGTH(n) real *wi,
                            THX_COLUMNS(THX_IS(jobvl, 'V') * n, n, ldvl) real *vl, int ldvl,
                            THX_COLUMNS(THX_IS(jobvr, 'V') * n, n, ldvr) real *vr, int ldvr,
                            THX_LENGTH(THMax(lwork, 1)) real *work, int lwork,
                            THX_LENGTH(1) int *info);
TH_API void THLapack_(gesvd)(char jobu, char jobvt, int m, int n, THX_COLUMNS(m, n, lda) real *a,
                             int lda, THX_LENGTH(THMin(m, n)) real *s,
                             THX_COLUMNS(m, THX_VECTORS(jobu, m), ldu) real *u, int ldu,
                             THX_COLUMNS(THX_VECTORS(jobvt, n), n, ldvt) real *vt, int ldvt,
                             THX_LENGTH(THMax(lwork, 1)) real *work, int lwork,
                             THX_LENGTH(1) int *info);
TH_API void THLapack_(getrf)(int m, int n, THX_COLUMNS(m, n, lda) real *a, int lda,
                             THX_LENGTH(THMin(m, n)) int *ipiv, THX_LENGTH(1) int *info);
TH_API void THLapack_(getrs)(char trans, int n, int nrhs, THX_COLUMNS(n, n, lda) real *a, int lda,
                             THX_LENGTH(n) int *ipiv, THX_COLUMNS(n, nrhs, ldb) real *b, int ldb,
                             THX_LENGTH(1) int *info);
TH_API void THLapack_(getri)(int n, THX_COLUMNS(n, n, lda) real *a, int lda,
                             THX_LENGTH(n) int *ipiv, THX_LENGTH(THMax(lwork, 1)) real *work,
                             int lwork, THX_LENGTH(1) int *info);
TH_API void THLapack_(potrf)(char uplo, int n, THX_COLUMNS(n, n, lda) real *a, int lda,
                             THX_LENGTH(1) int *info);
TH_API void THLapack_(potri)(char uplo, int n, THX_COLUMNS(n, n, lda) real *a, int lda,
                             THX_LENGTH(1) int *info);
TH_API void THLapack_(potrs)(char uplo, int n, int nrhs, THX_COLUMNS(n, n, lda) real *a, int lda,
                             THX_COLUMNS(n, nrhs, ldb) real *b, int ldb, THX_LENGTH(1) int *info);
TH_API void THLapack_(pstrf)(char uplo, int n, THX_COLUMNS(n, n, lda) real *a, int lda,
                             THX_LENGTH(n) int *piv, THX_LENGTH(1) int *rank, real tol,
                             THX_LENGTH(2 * n) real *work, THX_LENGTH(1) int *info);
TH_API void THLapack_(geqrf)(int m, int n, THX_COLUMNS(m, n, lda) real *a, int lda,
                             THX_LENGTH(THMin(m, n)) real *tau,
                             THX_LENGTH(THMax(lwork, 1)) real *work, int lwork,
                             THX_LENGTH(1) int *info);
TH_API void THLapack_(orgqr)(int m, int n, int k, THX_COLUMNS(m, n, lda) real *a, int lda,
                             THX_LENGTH(k) real *tau, THX_LENGTH(THMax(lwork, 1)) real *work,
                             int lwork, THX_LENGTH(1) int *info);
TH_API void THLapack_(ormqr)(char side, char trans, int m, int n, int k,
                             THX_COLUMNS(THX_IS(side, 'L') ? m : n, k, lda) real *a, int lda,
                             THX_LENGTH(k) real *tau, THX_COLUMNS(m, n, ldc) real *c, int ldc,
                             THX_LENGTH(THMax(lwork, 1)) real *work, int lwork,
                             THX_LENGTH(1) int *info);

#endif
