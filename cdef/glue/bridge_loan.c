/* The registry of loans.
 *
 * It holds a reference to each C storage, and polls for being the last holder. So C never frees
 * one, and needs no GIL to drop a reference on any thread or after the interpreter has gone. */
#include "bridge/loan.h"

/* How many dormant loans one call polls, so that a leaking extension does not get ever slower. */
enum { DORMANT_POLLS = 16 };

typedef struct thx_loan {
  struct thx_loan *previous, *next;
  thx_storage *storage;
  PyObject *kind, *owner;
  void *key;
  int calls;     /* a loan that is in none has been retained by C */
  int visitors;  /* Python may run during a walk: a visited loan stays where it is */
  bool returned; /* no storage refers to it any more */
} loan;

/* A loan is dormant once nothing but C can move its memory. */
static loan active = {.previous = &active, .next = &active};
static loan dormant = {.previous = &dormant, .next = &dormant};
static Py_ssize_t loan_count;
static unsigned long growths;
static bool detached;

static void move_to(loan *list, loan *self) {
  self->previous->next = self->next;
  self->next->previous = self->previous;
  self->previous = list->previous;
  self->next = list;
  list->previous = list->previous->next = self;
}

static void *grow(void *context, void *data, ptrdiff_t nbytes);

static void give_back(void *context, void *data) {
  (void)data;
  __atomic_store_n(&((loan *)context)->returned, true, __ATOMIC_RELEASE);
}

static const THAllocator lender = {NULL, grow, give_back};

static loan *loan_behind(const thx_storage *storage) {
  return storage && storage->allocator == &lender ? storage->allocatorContext : NULL;
}

/* False after THStorage_swap, which moves the memory to another storage. */
static bool is_in_place(const loan *self) { return loan_behind(self->storage) == self; }

/* ---- Following the owner's memory ---- */

static bool read_location(PyObject *location, void **data, long long *nbytes) {
  unsigned long long address;
  if (!PyArg_ParseTuple(location, "KL", &address, nbytes)) return false;
  *data = (void *)(uintptr_t)address;
  return true;
}

/* A storage is busy only while another thread resizes it or runs an operation on it. */
static bool rebind_unless_busy(loan *self, void *data, int64_t nbytes) {
  return is_in_place(self) && thx_storage_rebind(self->storage, data, nbytes) == THX_OK;
}

/* Kind.try_grow has recorded the cause of a failure, as an allocator should. */
static void *grow_owner(loan *self, ptrdiff_t wanted) {
  void *data = NULL;
  long long nbytes;
  PyObject *location = PyObject_CallMethod(self->kind, "try_grow", "On", self->owner, wanted);
  if (location && location != Py_None && read_location(location, &data, &nbytes)) {
    for (loan *other = active.next; other != &active; other = other->next) {
      if (other != self && other->key == self->key) rebind_unless_busy(other, data, nbytes);
    }
  }
  growths++;
  if (PyErr_Occurred()) PyErr_WriteUnraisable(self->kind);
  Py_XDECREF(location);
  return data;
}

static void *grow(void *context, void *data, ptrdiff_t nbytes) {
  (void)data;
  if (detached) {
    thx_error_set(THX_ERROR_UNSUPPORTED, "cannot resize Python's memory after Python has exited");
    return NULL;
  }
  void *guards = thx_guard_suspend();
  PyGILState_STATE gil = PyGILState_Ensure();
  void *grown = grow_owner(context, nbytes);
  PyGILState_Release(gil);
  thx_guard_resume(guards);
  return grown;
}

/* Another thread can grow the memory while Python looks for it. */
static bool follow(loan *self) {
  void *data;
  long long nbytes;
  unsigned long seen;
  do {
    seen = growths;
    PyObject *location = PyObject_CallMethod(self->kind, "locate", "O", self->owner);
    bool found = location && read_location(location, &data, &nbytes);
    Py_XDECREF(location);
    if (!found) return false;
  } while (seen != growths);
  rebind_unless_busy(self, data, nbytes);
  return true;
}

static bool is_out_of_reach(loan *self) {
  if (Py_REFCNT(self->owner) > 1) return false;
  PyObject *is_shared = PyObject_CallMethod(self->kind, "is_shared", "O", self->owner);
  Py_XDECREF(is_shared);
  return is_shared == Py_False && Py_REFCNT(self->owner) == 1;
}

bool thx_loans_refresh(void) {
  for (loan *self = active.next, *next; self != &active; self = next) {
    next = self->next;
    if (self->calls || !is_in_place(self)) continue;
    self->visitors++;
    bool was_out_of_reach = is_out_of_reach(self);
    bool followed = !PyErr_Occurred() && follow(self);
    self->visitors--;
    if (!followed) return false;
    next = self->next;
    if (was_out_of_reach && !self->visitors && Py_REFCNT(self->owner) == 1) move_to(&dormant, self);
  }
  return true;
}

/* ---- Lifetime ---- */

loan *thx_loan_enter(const thx_loan_terms *terms) {
  for (loan *self = active.previous; self != &active; self = self->previous) {
    if (self->key == terms->key && is_in_place(self) &&
        thx_storage_dtype(self->storage) == terms->dtype) {
      if (thx_storage_rebind(self->storage, terms->data, terms->nbytes) != THX_OK) return NULL;
      self->calls++;
      return self;
    }
  }
  loan *self = malloc(sizeof *self);
  if (!self) return (void)thx_error_set(THX_ERROR_MEMORY, "out of memory"), NULL;
  thx_storage *storage = thx_storage_wrap(terms->dtype, terms->device, terms->data, terms->nbytes,
                                          &lender, self, THX_WRAP_RESIZABLE);
  if (!storage) return free(self), NULL;
  *self = (loan){.previous = self,
                 .next = self,
                 .storage = storage,
                 .kind = Py_NewRef(terms->kind),
                 .owner = Py_NewRef(terms->owner),
                 .key = terms->key,
                 .calls = 1};
  move_to(&active, self);
  loan_count++;
  return self;
}

void thx_loan_leave(loan *self) { self->calls--; }

thx_storage *thx_loan_storage(const loan *self) { return self->storage; }

bool thx_loan_is_behind(const loan *self, const thx_storage *storage) {
  return loan_behind(storage) == self;
}

static bool is_over(loan *self) {
  if (self->calls || self->visitors) return false;
  if (thx_storage_use_count(self->storage) == 1) {
    thx_storage *storage = self->storage;
    self->storage = NULL;
    self->visitors++;
    thx_storage_free(storage);
    self->visitors--;
  }
  return !self->storage && !self->visitors && __atomic_load_n(&self->returned, __ATOMIC_ACQUIRE);
}

static void collect(Py_ssize_t dormant_polls) {
  loan over = {.previous = &over, .next = &over};
  for (loan *self = active.next, *next; self != &active; self = next) {
    bool ended = is_over(self);
    next = self->next;
    if (ended) move_to(&over, self);
  }
  while (dormant_polls-- > 0 && dormant.next != &dormant) {
    loan *self = dormant.next;
    move_to(&dormant, self);
    if (is_over(self)) move_to(&over, self);
  }
  /* Last, because dropping an owner can run any Python code. */
  for (loan *self = over.next, *next; self != &over; self = next) {
    next = self->next;
    loan_count--;
    Py_DECREF(self->owner);
    Py_DECREF(self->kind);
    free(self);
  }
}

void thx_loans_collect(void) { collect(DORMANT_POLLS); }

Py_ssize_t thx_loans_count(void) {
  collect(loan_count);
  return loan_count;
}

PyObject *thx_loan_owner(const thx_storage *storage) {
  loan *self = loan_behind(storage);
  if (!self) return NULL;
  if (!self->visitors) move_to(&active, self); /* Python can reach the owner again */
  return self->owner;
}

void thx_loans_detach(void) { detached = true; }
