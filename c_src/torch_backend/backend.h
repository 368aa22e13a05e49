/* The device backend that torch serves. module.c registers it, direct.c does what needs no Python,
 * and through_python.c hands the rest to th_compat/_bridge/cuda/backend.py. */
#ifndef THX_TORCH_BACKEND_H
#define THX_TORCH_BACKEND_H

#include <Python.h>
#include <stdbool.h>

#include "nvidia.h"
#include "th_compat.h"

/* The context of every entry. It lasts for good, since storages keep the backend that made them. */
typedef struct {
  PyObject *backend;
  PyObject *kernels; /* the functions behind `run`, by name */
  PyObject *blocks;  /* the torch tensor behind each allocation, by address */
  PyObject *views;   /* torch tensors on operands that were seen lately */
  thx_direct_functions direct;
} thx_torch_backend;

/* Beside the public queries: torch's cuBLAS handle, which is set to the current stream. */
enum { THX_QUERY_BLAS_HANDLE = -1 };

/* The entries of thx_backend. Any thread may call them, with or without the GIL. */
thx_status thx_python_allocate(void *context, thx_device device, int64_t nbytes, void **data);
void thx_python_release(void *context, thx_device device, void *data);
thx_status thx_python_transfer(void *context, thx_device to_device, void *to,
                               thx_device from_device, const void *from, int64_t nbytes);
thx_status thx_python_query(void *context, thx_query query, thx_device device, int64_t *answer);
thx_status thx_python_run(void *context, const char *name, int count,
                          const thx_backend_operand *operands);
thx_status thx_python_compute(void *context, const thx_backend_task *task, thx_tensor **results);
thx_status thx_python_control(void *context, thx_command command, thx_device device,
                              int64_t *value);
/* For the interpreter's exit. From now on memory is kept, and work in Python fails. */
void thx_python_detach(void);

/* These fall back on the ones above. */
thx_status thx_direct_transfer(void *context, thx_device to_device, void *to,
                               thx_device from_device, const void *from, int64_t nbytes);
thx_status thx_direct_query(void *context, thx_query query, thx_device device, int64_t *answer);
thx_status thx_direct_run(void *context, const char *name, int count,
                          const thx_backend_operand *operands);

#endif
