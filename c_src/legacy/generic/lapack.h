/* THLapack for one type. The bounds are those of LAPACK's manual. */

void THLapack_(gesv)(int n, int nrhs, real *a, int lda, int *ipiv, real *b, int ldb, int *info) {
  CALL(gesv, SIZE(n), SIZE(nrhs), MATRIX(a, lda, n, n), INTEGER_RESULTS(ipiv, n),
       MATRIX(b, ldb, n, nrhs));
}

void THLapack_(trtrs)(char uplo, char trans, char diag, int n, int nrhs, real *a, int lda, real *b,
                      int ldb, int *info) {
  CALL(trtrs, LETTER(uplo, "UL"), LETTER(trans, "NTC"), LETTER(diag, "NU"), SIZE(n), SIZE(nrhs),
       MATRIX(a, lda, n, n), MATRIX(b, ldb, n, nrhs));
}

void THLapack_(gels)(char trans, int m, int n, int nrhs, real *a, int lda, real *b, int ldb,
                     real *work, int lwork, int *info) {
  int64_t k = thx_min(m, n);
  CALL(gels, LETTER(trans, "NT"), SIZE(m), SIZE(n), SIZE(nrhs), MATRIX(a, lda, m, n),
       MATRIX(b, ldb, thx_max(m, n), nrhs), WORK(work, lwork, k + thx_max(k, nrhs)));
}

void THLapack_(syev)(char jobz, char uplo, int n, real *a, int lda, real *w, real *work, int lwork,
                     int *info) {
  CALL(syev, LETTER(jobz, "NV"), LETTER(uplo, "UL"), SIZE(n), FINITE_MATRIX(a, lda, n, n, uplo),
       REALS(w, n), WORK(work, lwork, 3L * n - 1));
}

void THLapack_(geev)(char jobvl, char jobvr, int n, real *a, int lda, real *wr, real *wi, real *vl,
                     int ldvl, real *vr, int ldvr, real *work, int lwork, int *info) {
  int left = thx_letter_is(jobvl, 'V') ? n : 0, right = thx_letter_is(jobvr, 'V') ? n : 0;
  CALL(geev, LETTER(jobvl, "NV"), LETTER(jobvr, "NV"), SIZE(n), FINITE_MATRIX(a, lda, n, n, 'A'),
       REALS(wr, n), REALS(wi, n), MATRIX(vl, ldvl, left, n), MATRIX(vr, ldvr, right, n),
       WORK(work, lwork, (left || right ? 4L : 3L) * n));
}

void THLapack_(gesvd)(char jobu, char jobvt, int m, int n, real *a, int lda, real *s, real *u,
                      int ldu, real *vt, int ldvt, real *work, int lwork, int *info) {
  int64_t k = thx_min(m, n), u_rows = WANTS_VECTORS(jobu) ? m : 0;
  int64_t vt_rows = thx_letter_is(jobvt, 'A') ? n : WANTS_VECTORS(jobvt) ? k : 0;
  int64_t longer = k == 0 || thx_letter_is(m >= n ? jobu : jobvt, 'N') ? 0 : thx_max(m, n);
  CALL(gesvd, LETTER(jobu, "ASON"), LETTER(jobvt, thx_letter_is(jobu, 'O') ? "ASN" : "ASON"),
       SIZE(m), SIZE(n), FINITE_MATRIX(a, lda, m, n, 'A'), REALS(s, k), MATRIX(u, ldu, u_rows, k),
       MATRIX(vt, ldvt, vt_rows, k), WORK(work, lwork, thx_max(3 * k + longer, 5 * k)));
}

void THLapack_(getrf)(int m, int n, real *a, int lda, int *ipiv, int *info) {
  CALL(getrf, SIZE(m), SIZE(n), MATRIX(a, lda, m, n), INTEGER_RESULTS(ipiv, thx_min(m, n)));
}

void THLapack_(getrs)(char trans, int n, int nrhs, real *a, int lda, int *ipiv, real *b, int ldb,
                      int *info) {
  CALL(getrs, LETTER(trans, "NTC"), SIZE(n), SIZE(nrhs), MATRIX(a, lda, n, n), PIVOTS(ipiv, n),
       MATRIX(b, ldb, n, nrhs));
}

void THLapack_(getri)(int n, real *a, int lda, int *ipiv, real *work, int lwork, int *info) {
  CALL(getri, SIZE(n), MATRIX(a, lda, n, n), PIVOTS(ipiv, n), WORK(work, lwork, n));
}

void THLapack_(potrf)(char uplo, int n, real *a, int lda, int *info) {
  CALL(potrf, LETTER(uplo, "UL"), SIZE(n), MATRIX(a, lda, n, n));
}

void THLapack_(potri)(char uplo, int n, real *a, int lda, int *info) {
  CALL(potri, LETTER(uplo, "UL"), SIZE(n), MATRIX(a, lda, n, n));
}

void THLapack_(potrs)(char uplo, int n, int nrhs, real *a, int lda, real *b, int ldb, int *info) {
  CALL(potrs, LETTER(uplo, "UL"), SIZE(n), SIZE(nrhs), MATRIX(a, lda, n, n),
       MATRIX(b, ldb, n, nrhs));
}

void THLapack_(pstrf)(char uplo, int n, real *a, int lda, int *piv, int *rank, real tol, real *work,
                      int *info) {
  CALL(pstrf, LETTER(uplo, "UL"), SIZE(n), MATRIX(a, lda, n, n), INTEGER_RESULTS(piv, n),
       INTEGER_RESULTS(rank, 1), REALS(&tol, 1), REALS(work, 2L * n));
}

void THLapack_(geqrf)(int m, int n, real *a, int lda, real *tau, real *work, int lwork, int *info) {
  CALL(geqrf, SIZE(m), SIZE(n), MATRIX(a, lda, m, n), REALS(tau, thx_min(m, n)),
       WORK(work, lwork, n));
}

void THLapack_(orgqr)(int m, int n, int k, real *a, int lda, real *tau, real *work, int lwork,
                      int *info) {
  CALL(orgqr, SIZE(m), BETWEEN(n, 0, m), BETWEEN(k, 0, n), MATRIX(a, lda, m, n), REALS(tau, k),
       WORK(work, lwork, n));
}

void THLapack_(ormqr)(char side, char trans, int m, int n, int k, real *a, int lda, real *tau,
                      real *c, int ldc, real *work, int lwork, int *info) {
  bool is_left = thx_letter_is(side, 'L');
  int order = is_left ? m : n;
  CALL(ormqr, LETTER(side, "LR"), LETTER(trans, "NT"), SIZE(m), SIZE(n), BETWEEN(k, 0, order),
       MATRIX(a, lda, order, k), REALS(tau, k), MATRIX(c, ldc, m, n),
       WORK(work, lwork, is_left ? n : m));
}
