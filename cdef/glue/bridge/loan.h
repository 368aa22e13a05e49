/* Loans: C storages over memory that a torch storage or a NumPy array owns.
 *
 * Every function here needs the GIL. */
#ifndef THX_GLUE_BRIDGE_LOAN_H
#define THX_GLUE_BRIDGE_LOAN_H

#include <Python.h>
#include <stdbool.h>

#include "th_compat.h"

typedef struct {
  PyObject *kind;  /* a Kind of _bridge/_kind.py, which can locate and grow `owner` */
  PyObject *owner; /* keeps the memory alive */
  void *key;       /* what the owners of one block of memory have in common */
  void *data;
  int64_t nbytes;
  thx_dtype dtype;
  thx_device device;
} thx_loan_terms;

typedef struct thx_loan thx_loan;

/* The one loan for this key and dtype, for the length of a call. Fails as the core does. */
thx_loan *thx_loan_enter(const thx_loan_terms *terms);
void thx_loan_leave(thx_loan *self);
/* Borrowed, until the call leaves the loan. */
thx_storage *thx_loan_storage(const thx_loan *self);
/* Whether `storage` is on this loan's memory. A NULL loan stands for memory that nobody lent. */
bool thx_loan_is_behind(const thx_loan *self, const thx_storage *storage);
/* Follows memory that has moved since C retained it. False with a Python exception set. */
bool thx_loans_refresh(void);
/* Ends the loans that C has let go of. */
void thx_loans_collect(void);
/* The owner behind `storage` as a borrowed reference, or NULL if it is not a loan. */
PyObject *thx_loan_owner(const thx_storage *storage);
/* How many loans are left after collecting them all. */
Py_ssize_t thx_loans_count(void);
/* Stops calling Python, which has exited. C may still read what it retained. */
void thx_loans_detach(void);

#endif
