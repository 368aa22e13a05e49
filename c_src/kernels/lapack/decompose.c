/* Eigenvalues, singular values, and the Cholesky and QR decompositions. */
#include "kernels/lapack/workspace.h"

static thx_status check_converged(int info, const char *routine) {
  if (info == 0) return THX_OK;
  return thx_refuse("Lapack Error in %s : the iteration failed to converge (info is %d)", routine,
                    info);
}

thx_status thx_math_syev(thx_call *call) {
  thx_dense a, values;
  char job, uplo;
  int info;
  THX_TRY(thx_call_letter(call, 0, "jobz", "NV", &job));
  THX_TRY(thx_call_letter(call, 1, "uplo", "UL", &uplo));
  THX_TRY(thx_dense_load_square(call, &a, &call->in[0]));
  THX_TRY(thx_dense_new(call, &values, a.dtype, a.rows, 1));
  THX_TRY(LAPACK(syev, &info, OPTION(job), OPTION(uplo), SIZE(a.rows), FINITE_DENSE(a, uplo),
                 REALS(values.data, a.rows), AUTOMATIC_WORK));
  THX_TRY(check_converged(info, "syev"));
  return COMMIT({&values, THX_AS_VECTOR}, {&a, THX_AS_COLUMNS});
}

thx_status thx_math_geev(thx_call *call) {
  thx_dense a, values, vectors;
  char job;
  int info;
  THX_TRY(thx_call_letter(call, 0, "jobvr", "NV", &job));
  if (job == 'N') call->output_count--;
  if (job == 'V' && !call->request->flag) return thx_refuse("the tensor for the vectors is NULL");
  THX_TRY(thx_dense_load_square(call, &a, &call->in[0]));
  int64_t n = a.rows, side = job == 'V' ? n : 1;
  THX_TRY(thx_dense_new(call, &values, a.dtype, n, 2));
  THX_TRY(thx_dense_new(call, &vectors, a.dtype, side, side));
  THX_TRY(LAPACK(geev, &info, OPTION('N'), OPTION(job), SIZE(n), FINITE_DENSE(a, 'A'),
                 REALS(values.data, n), REALS(thx_dense_at(&values, 0, 1), n),
                 MATRIX(NULL, 1, 0, 0), DENSE(vectors), AUTOMATIC_WORK));
  THX_TRY(check_converged(info, "geev"));
  return COMMIT({&values, THX_AS_ROWS}, {&vectors, THX_AS_COLUMNS});
}

thx_status thx_math_gesvd(thx_call *call) {
  thx_dense a, u, values, vt;
  char job;
  int info;
  THX_TRY(thx_call_letter(call, 0, "jobu", "ASN", &job));
  THX_TRY(thx_dense_load_matrix(call, &a, &call->in[0], "A"));
  int64_t m = a.rows, n = a.columns, k = thx_min(m, n);
  THX_TRY(thx_dense_new(call, &u, a.dtype, m, job == 'A' ? m : k));
  THX_TRY(thx_dense_new(call, &values, a.dtype, k, 1));
  THX_TRY(thx_dense_new(call, &vt, a.dtype, job == 'S' ? k : n, n));
  THX_TRY(LAPACK(gesvd, &info, OPTION(job), OPTION(job), SIZE(m), SIZE(n), FINITE_DENSE(a, 'A'),
                 REALS(values.data, k), DENSE(u), DENSE(vt), AUTOMATIC_WORK));
  THX_TRY(check_converged(info, "gesvd"));
  return COMMIT({&u, THX_AS_COLUMNS}, {&values, THX_AS_VECTOR}, {&vt, THX_AS_TRANSPOSE},
                {&a, THX_AS_COLUMNS});
}

/* ---- Cholesky ---- */

thx_status thx_math_potrf(thx_call *call) {
  thx_dense a;
  char uplo;
  int info;
  THX_TRY(thx_call_letter(call, 0, "uplo", "UL", &uplo));
  THX_TRY(thx_dense_load_square(call, &a, &call->in[0]));
  THX_TRY(LAPACK(potrf, &info, OPTION(uplo), SIZE(a.rows), DENSE(a)));
  if (info) {
    return thx_refuse(
        "Lapack Error in potrf : the leading minor of order %d is not positive definite", info);
  }
  thx_dense_keep_triangle(&a, uplo);
  return COMMIT({&a, THX_AS_COLUMNS});
}

thx_status thx_math_pstrf(thx_call *call) {
  thx_dense a, pivots, work;
  thx_wide tolerance;
  char uplo;
  int info, rank;
  THX_TRY(thx_call_letter(call, 0, "uplo", "UL", &uplo));
  THX_TRY(thx_dense_load_square(call, &a, &call->in[0]));
  THX_TRY(thx_dense_new(call, &pivots, THX_DTYPE_Int, a.rows, 1));
  THX_TRY(thx_dense_new(call, &work, a.dtype, a.rows, 2));
  thx_elements_cast(a.dtype, &tolerance, THX_DTYPE_Double, &call->request->values[0], 1);
  THX_TRY(LAPACK(pstrf, &info, OPTION(uplo), SIZE(a.rows), DENSE(a),
                 INTEGER_RESULTS(pivots.data, a.rows), INTEGER_RESULTS(&rank, 1),
                 REALS(&tolerance, 1), REALS(work.data, 2 * a.rows)));
  if (info) {
    return thx_refuse("Lapack Error in pstrf : A is rank deficient or not positive semidefinite");
  }
  thx_dense_keep_triangle(&a, uplo);
  return COMMIT({&a, THX_AS_COLUMNS}, {&pivots, THX_AS_VECTOR});
}

/* ---- QR. LAPACK keeps Q as reflectors: a column below the diagonal, and a `tau`, for each. ----
 */

static thx_status find_reflectors(thx_call *call, thx_dense *a, thx_dense *tau) {
  THX_TRY(thx_dense_load_matrix(call, a, &call->in[0], "A"));
  THX_TRY(thx_dense_new(call, tau, a->dtype, thx_min(a->rows, a->columns), 1));
  return LAPACK(geqrf, &(int){0}, SIZE(a->rows), SIZE(a->columns), DENSE(*a),
                REALS(tau->data, tau->rows), AUTOMATIC_WORK);
}

static thx_status load_reflectors(thx_call *call, thx_dense *a, thx_dense *tau) {
  THX_TRY(thx_dense_load_matrix(call, a, &call->in[0], "A"));
  THX_TRY(thx_check_rank(&call->in[1], 1, "tau"));
  if (call->in[1].numel > thx_min(a->rows, a->columns)) {
    return thx_refuse("tau has %ld elements, but a matrix of size %s holds fewer reflectors",
                      call->in[1].numel, thx_shape_text(&call->in[0]).text);
  }
  return thx_dense_load(call, tau, &call->in[1], 0);
}

/* Each reflector's column becomes a column of Q. */
static thx_status form_q(thx_call *call, const thx_dense *a, const thx_dense *tau) {
  return LAPACK(orgqr, &(int){0}, SIZE(a->rows), SIZE(tau->rows), SIZE(tau->rows), DENSE(*a),
                REALS(tau->data, tau->rows), AUTOMATIC_WORK);
}

thx_status thx_math_geqrf(thx_call *call) {
  thx_dense a, tau;
  THX_TRY(find_reflectors(call, &a, &tau));
  return COMMIT({&a, THX_AS_COLUMNS}, {&tau, THX_AS_VECTOR});
}

thx_status thx_math_orgqr(thx_call *call) {
  thx_dense a, tau;
  THX_TRY(load_reflectors(call, &a, &tau));
  THX_TRY(form_q(call, &a, &tau));
  return COMMIT({&a, THX_AS_COLUMNS});
}

thx_status thx_math_qr(thx_call *call) {
  thx_dense q, r, tau;
  THX_TRY(find_reflectors(call, &q, &tau));
  THX_TRY(thx_dense_new(call, &r, q.dtype, tau.rows, q.columns));
  for (int64_t column = 0; column < r.columns; column++) {
    memcpy(thx_dense_at(&r, 0, column), thx_dense_at(&q, 0, column),
           (size_t)(thx_min(column + 1, r.rows) * thx_element_size(r.dtype)));
  }
  THX_TRY(form_q(call, &q, &tau));
  q.columns = tau.rows;
  return COMMIT({&q, THX_AS_COLUMNS}, {&r, THX_AS_ROWS});
}

thx_status thx_math_ormqr(thx_call *call) {
  thx_dense a, tau, c;
  char side, trans;
  THX_TRY(thx_call_letter(call, 0, "side", "LR", &side));
  THX_TRY(thx_call_letter(call, 1, "trans", "NT", &trans));
  THX_TRY(load_reflectors(call, &a, &tau));
  THX_TRY(thx_dense_load_matrix(call, &c, &call->in[2], "C"));
  if (a.rows != (side == 'L' ? c.rows : c.columns)) {
    return thx_refuse("size mismatch: Q has %ld rows and columns, and C has size %s", a.rows,
                      thx_shape_text(&call->in[2]).text);
  }
  THX_TRY(LAPACK(ormqr, &(int){0}, OPTION(side), OPTION(trans), SIZE(c.rows), SIZE(c.columns),
                 SIZE(tau.rows), DENSE(a), REALS(tau.data, tau.rows), DENSE(c), AUTOMATIC_WORK));
  return COMMIT({&c, THX_AS_COLUMNS});
}
