/* The parts of `th-compat run` that every call passes through. */
#ifndef THX_PYTHON_OLD_H
#define THX_PYTHON_OLD_H

#include "python/module.h"

bool py_add_switches(PyObject *module);
bool py_add_gate(PyObject *module);

#endif
