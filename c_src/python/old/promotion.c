/* Gives the program's arithmetic the result types of NumPy 1.
 *
 * The types differ only where one operand is a scalar. That scalar is cast to the old result's
 * type before NumPy sees it. Python says which cast, once for each kind of pair. */
#include <math.h>

#include "python/old/slots.h"

/* The starts of NumPy's structs, which every compiled user of NumPy relies on. */
typedef struct {
  PyObject_HEAD PyTypeObject *scalar_type;
  char kind;
} numpy_dtype;

typedef struct {
  PyObject_HEAD char *data;
  int dimensions;
  void *shape, *strides, *base;
  numpy_dtype *dtype;
} numpy_array;

/* NumPy 1 chose a scalar's type by where its value lay among these. */
static const double limits[] = {-3.4e38, -0x1p31, -64999.99999999999,
                                -0x1p15, -0x1p7,  0,
                                0x1p7,   0x1p8,   0x1p15,
                                65000,   0x1p16,  0x1p31,
                                0x1p32,  3.4e38};

enum { MOST_TYPES = 20, RANGES = sizeof limits / sizeof *limits + 1, OTHER = -1 };
enum { PYTHON_FLOAT, PYTHON_INT }; /* the first of `types` */

static PyTypeObject *array_type, *types[MOST_TYPES];
static int type_count, python_complex; /* which the complex types of NumPy follow */
static PyObject *choose_cast, *as_float, *note, *offset_name;

/* Whose call it is. Some ufuncs took the first of their loops that fitted, and signed came first.
 */
typedef enum { PROMOTING, SEARCHING, ANYONE } caller;

static PyObject *casts[2][MOST_TYPES][2][MOST_TYPES][RANGES]; /* None if none is needed */

typedef struct {
  int type;
  bool is_array;
} operand;

static operand describe(PyObject *value) {
  PyTypeObject *type = Py_TYPE(value);
  bool is_array = false;
  if (type != &PyFloat_Type && type != &PyLong_Type && PyObject_TypeCheck(value, array_type)) {
    is_array = ((numpy_array *)value)->dimensions > 0;
    type = ((numpy_array *)value)->dtype->scalar_type;
  }
  for (int i = 0; i < type_count; i++)
    if (types[i] == type) return (operand){i, is_array};
  return (operand){OTHER, false};
}

static bool is_pythons(operand a) { return a.type <= PYTHON_INT || a.type == python_complex; }

/* OTHER if a double cannot tell. */
static int range_of(PyObject *scalar, int type) {
  double value = type >= python_complex ? 0 : PyFloat_AsDouble(scalar);
  if (value == -1 && PyErr_Occurred()) return PyErr_Clear(), OTHER;
  if (fabs(value) >= 0x1p62 && fabs(value) <= 0x1p65) return OTHER;
  if (type == PYTHON_INT && fabs(value) > 0x1p65) return OTHER;
  int range = 0;
  while (range < RANGES - 1 && (isfinite(value) ? value : 0) >= limits[range]) range++;
  return range;
}

/* Tells the journal, unless this place in the program is among those that it has just been told. */
static bool note_place(void) {
  static uintptr_t recent[1021];
  if (note == Py_None) return true;
  PyFrameObject *frame = PyEval_GetFrame();
  PyObject *offset = frame ? PyObject_GetAttr((PyObject *)frame, offset_name) : NULL;
  if (!offset) return !PyErr_Occurred();
  PyObject *code = (PyObject *)PyFrame_GetCode(frame);
  uintptr_t place = ((uintptr_t)code << 16) + (uintptr_t)PyLong_AsLong(offset);
  uintptr_t *known = &recent[place % (sizeof recent / sizeof *recent)];
  Py_DECREF(code), Py_DECREF(offset);
  if (*known == place) return true;
  if (py_caller_is_program()) *known = place; /* otherwise it is a rule's, for any line */
  PyObject *result = PyObject_CallNoArgs(note);
  Py_XDECREF(result);
  return result;
}

/* Puts a new reference in the place of one of the pair, and returns its index. Returns OTHER if
 * there is nothing to do, or after an error. */
static int cast_one(PyObject *pair[2], caller who) {
  operand kinds[] = {describe(pair[0]), describe(pair[1])};
  if (kinds[0].type == OTHER || kinds[1].type == OTHER || kinds[0].type == kinds[1].type)
    return OTHER;
  int index = kinds[0].is_array || (!kinds[1].is_array && is_pythons(kinds[1]));
  operand scalar = kinds[index], other = kinds[!index];
  if (scalar.is_array || (!other.is_array && is_pythons(other) == is_pythons(scalar))) return OTHER;
  int range = range_of(pair[index], scalar.type);
  PyObject *once = NULL;
  bool searches = who == SEARCHING;
  PyObject **cast =
      range == OTHER ? &once : &casts[searches][other.type][other.is_array][scalar.type][range];
  if (*cast == Py_None || !(who == ANYONE || py_caller_is_program())) return OTHER;
  if (!*cast)
    *cast = PyObject_CallFunction(choose_cast, "OOi", pair[!index], pair[index], searches);
  PyObject *result = NULL;
  if (*cast && *cast != Py_None && note_place())
    result = PyObject_CallFunctionObjArgs(*cast, pair[index], NULL);
  Py_XDECREF(once);
  if (result) pair[index] = result;
  return result ? index : OTHER;
}

/* NumPy 1 refused a few things that work today, such as `np.uint64(1) << 1`. */
static bool was_refused(PyObject *result) {
  if (result || !PyErr_ExceptionMatches(PyExc_TypeError)) return false;
  return PyErr_Clear(), true;
}

/* ---- Ufuncs, which the operators of arrays call too ---- */

typedef PyObject *(*vector_function)(PyObject *, PyObject *const *, size_t, PyObject *);
enum { MOST_ARGUMENTS = 12 };
static vector_function todays_ufunc;

static Py_ssize_t count_of(size_t flagged) { return (Py_ssize_t)(flagged << 1 >> 1); }

static PyObject *call_pair(PyObject *ufunc, PyObject *const *given, size_t flagged, PyObject *names,
                           caller who) {
  Py_ssize_t count = count_of(flagged), all = count + (names ? PyTuple_Size(names) : 0);
  if (count < 2 || all > MOST_ARGUMENTS) return todays_ufunc(ufunc, given, flagged, names);
  PyObject *arguments[MOST_ARGUMENTS];
  arguments[0] = given[0], arguments[1] = given[1];
  int index = cast_one(arguments, who);
  if (index == OTHER) return PyErr_Occurred() ? NULL : todays_ufunc(ufunc, given, flagged, names);
  for (Py_ssize_t i = 2; i < all; i++) arguments[i] = given[i];
  PyObject *result = todays_ufunc(ufunc, arguments, (size_t)count, names);
  Py_DECREF(arguments[index]);
  return was_refused(result) ? todays_ufunc(ufunc, given, flagged, names) : result;
}

static PyObject *call_promoting(PyObject *f, PyObject *const *given, size_t count,
                                PyObject *names) {
  return call_pair(f, given, count, names, PROMOTING);
}

static PyObject *call_searching(PyObject *f, PyObject *const *given, size_t count,
                                PyObject *names) {
  return call_pair(f, given, count, names, SEARCHING);
}

static bool holds_floats(PyObject *value) {
  if (Py_TYPE(value) == array_type) return ((numpy_array *)value)->dtype->kind == 'f';
  return PyFloat_Check(value);
}

/* `floor` and its kin had no loops for integers. */
static PyObject *call_rounding(PyObject *ufunc, PyObject *const *given, size_t flagged,
                               PyObject *names) {
  if (count_of(flagged) != 1 || names || holds_floats(given[0]) || !py_caller_is_program())
    return todays_ufunc(ufunc, given, flagged, names);
  PyObject *result = todays_ufunc(ufunc, given, flagged, names);
  PyObject *old = result ? PyObject_CallFunctionObjArgs(as_float, result, NULL) : NULL;
  Py_XDECREF(result);
  return old;
}

static bool adopt_ufuncs(PyObject *ufuncs, vector_function function) {
  for (Py_ssize_t i = 0; i < PyTuple_Size(ufuncs); i++) {
    PyObject *ufunc = PyTuple_GetItem(ufuncs, i);
    Py_ssize_t offset = ((Py_ssize_t *)Py_TYPE(ufunc))[VECTORCALL_OFFSET];
    vector_function *place = (vector_function *)((char *)ufunc + offset);
    if (offset <= 0 || offset > 1024 || !*place || (todays_ufunc && *place != todays_ufunc))
      return PyErr_Format(PyExc_RuntimeError, "%R is not called as it was", ufunc);
    todays_ufunc = *place, *place = function;
  }
  return true;
}

/* ---- The operators of scalars ---- */

// clang-format off
#define OPERATORS(X) \
  X(add, Add, 0) X(subtract, Subtract, 1) X(multiply, Multiply, 2) X(remainder, Remainder, 3) \
  X(divmod, Divmod, 4) X(lshift, Lshift, 11) X(rshift, Rshift, 12) X(and, And, 13) X(xor, Xor, 14) \
  X(or, Or, 15) X(floor_divide, FloorDivide, 29) X(true_divide, TrueDivide, 30)
#define NUMBER(slot, ...) SLOT_##slot,
enum { OPERATORS(NUMBER) SLOT_power, SLOT_compare, SLOTS };
// clang-format on

static void *todays[MOST_TYPES][SLOTS];

static void *todays_slot(PyObject *value, int slot) {
  for (PyTypeObject *type = Py_TYPE(value); type; type = PyType_GetSlot(type, Py_tp_base))
    for (int i = 0; i < type_count; i++)
      if (types[i] == type) return todays[i][slot];
  return NULL;
}

/* Several classes now have one function in this slot, so Python calls it once for both operands. */
static PyObject *as_today(int slot, PyObject *a, PyObject *b, PyObject *modulus) {
  void *functions[] = {todays_slot(a, slot), todays_slot(b, slot)};
  for (int i = 0; i < 2; i++) {
    if (!functions[i]) continue;
    PyObject *result =
        modulus ? ((ternaryfunc)functions[i])(a, b, modulus) : ((binaryfunc)functions[i])(a, b);
    if (result != Py_NotImplemented) return result;
    Py_DECREF(result);
  }
  Py_RETURN_NOTIMPLEMENTED;
}

static PyObject *operate(int slot, void *anew, PyObject *a, PyObject *b, PyObject *modulus) {
  PyObject *pair[] = {a, b};
  int index = cast_one(pair, PROMOTING);
  if (index == OTHER) return PyErr_Occurred() ? NULL : as_today(slot, a, b, modulus);
  PyObject *result = modulus ? ((ternaryfunc)anew)(pair[0], pair[1], modulus)
                             : ((binaryfunc)anew)(pair[0], pair[1]);
  Py_DECREF(pair[index]);
  return was_refused(result) ? as_today(slot, a, b, modulus) : result;
}

#define DEFINE(slot, Name, word)                              \
  static PyObject *old_##slot(PyObject *a, PyObject *b) {     \
    return operate(SLOT_##slot, PyNumber_##Name, a, b, NULL); \
  }
OPERATORS(DEFINE)

static PyObject *old_power(PyObject *a, PyObject *b, PyObject *modulus) {
  return operate(SLOT_power, PyNumber_Power, a, b, modulus);
}

static PyObject *old_compare(PyObject *a, PyObject *b, int how) {
  PyObject *pair[] = {a, b};
  int index = cast_one(pair, PROMOTING);
  if (index == OTHER)
    return PyErr_Occurred() ? NULL : ((richcmpfunc)todays_slot(a, SLOT_compare))(a, b, how);
  PyObject *result = PyObject_RichCompare(pair[0], pair[1], how);
  Py_DECREF(pair[index]);
  return result;
}

static bool adopt_scalars(int type) {
#define ROW(slot, Name, word) {{Py_nb_##slot, IN_NUMBER, word}, old_##slot},
  static const struct {
    slot_place place;
    void *function;
  } rows[SLOTS] = {OPERATORS(ROW)
                       ROW(power, Power, 5){{Py_tp_richcompare, IN_TYPE, 25}, old_compare}};
  for (int slot = 0; slot < SLOTS; slot++)
    if (PyType_GetSlot(types[type], rows[slot].place.id) &&
        !(todays[type][slot] = replace_slot(types[type], rows[slot].place, rows[slot].function)))
      return false;
  return true;
}

/* ---- For Python ---- */

static PyObject *adopt_promotion(PyObject *module, PyObject *arguments) {
  PyObject *classes, *narrow, *promoting, *searching;
  if (!PyArg_ParseTuple(arguments, "O!O!OO!O!OO", &PyType_Type, &array_type, &PyTuple_Type,
                        &classes, &narrow, &PyTuple_Type, &promoting, &PyTuple_Type, &searching,
                        &choose_cast, &note))
    return NULL;
  Py_INCREF(choose_cast), Py_INCREF(note), Py_INCREF(classes);
  for (type_count = 0; type_count < PyTuple_Size(classes) && type_count < MOST_TYPES;
       type_count++) {
    types[type_count] = (PyTypeObject *)PyTuple_GetItem(classes, type_count);
    if (types[type_count] == &PyComplex_Type) python_complex = type_count;
  }
  for (int i = 0; i < type_count; i++)
    if (PySequence_Contains(narrow, (PyObject *)types[i]) == 1 && !adopt_scalars(i)) return NULL;
  if (!adopt_ufuncs(promoting, call_promoting) || !adopt_ufuncs(searching, call_searching))
    return NULL;
  Py_RETURN_NONE;
}

static PyObject *adopt_rounding(PyObject *module, PyObject *arguments) {
  PyObject *ufuncs;
  if (!PyArg_ParseTuple(arguments, "O!O", &PyTuple_Type, &ufuncs, &as_float)) return NULL;
  Py_INCREF(as_float);
  return adopt_ufuncs(ufuncs, call_rounding) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *promoted(PyObject *module, PyObject *arguments) {
  PyObject *pair[2];
  if (!PyArg_ParseTuple(arguments, "OO", &pair[0], &pair[1])) return NULL;
  int index = array_type ? cast_one(pair, ANYONE) : OTHER;
  if (index == OTHER) return PyErr_Occurred() ? NULL : Py_NewRef(arguments);
  return Py_BuildValue(index ? "ON" : "NO", pair[0], pair[1]);
}

bool py_add_promotion(PyObject *module) {
  static PyMethodDef functions[] = {
      {"adopt_promotion", adopt_promotion, METH_VARARGS, NULL},
      {"adopt_rounding", adopt_rounding, METH_VARARGS, NULL},
      {"promoted", promoted, METH_VARARGS, NULL},
      {0},
  };
  return (offset_name = PyUnicode_InternFromString("f_lasti")) &&
         !PyModule_AddFunctions(module, functions);
}
