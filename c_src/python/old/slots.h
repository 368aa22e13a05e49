/* Replaces the functions behind the operators of a class that is written in C.
 *
 * The stable ABI can read a slot, but not write it. So a slot is written at the place that it has
 * had since Python 3.8, and only if that place holds what the ABI reads. */
#ifndef THX_PYTHON_OLD_SLOTS_H
#define THX_PYTHON_OLD_SLOTS_H

#include "python/old/old.h"

/* Places, in words from the start of a type object. */
enum { IN_TYPE = 0, VECTORCALL_OFFSET = 7, IN_NUMBER = 12, IN_MAPPING = 14 };

typedef struct {
  int id, table, word;
} slot_place;

/* Returns the function that was there. */
static inline void *replace_slot(PyTypeObject *type, slot_place place, void *function) {
  void **table = place.table == IN_TYPE ? (void **)type : ((void ***)type)[place.table];
  void *today = PyType_GetSlot(type, place.id);
  if (!today || today == function || !table || table[place.word] != today)
    return PyErr_Format(PyExc_RuntimeError, "slot %d of %R is not where it was", place.id, type);
  table[place.word] = function;
  return today;
}

#endif
