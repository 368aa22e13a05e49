/* Cuts a convolution into the blocks of block.h.
 *
 * A step of s splits an axis into s phases, each of which is a convolution with a step of 1 that
 * uses every s-th element of the kernel. A full convolution reads past the input's edges, so it
 * gets a copy with a margin of zeros, and its blocks are kept small enough to skip most of those.
 */
#include "kernels/convolution/convolve.h"

#include <stdlib.h>

#include "kernels/convolution/block.h"
#include "kernels/math/finite.h"
#include "kernels/math/stream.h"
#include "kernels/threads.h"

enum { FULL_BLOCK_ROWS = 4, PRODUCTS_PER_THREAD = 1 << 19 };

typedef struct {
  const thx_convolution *problem;
  const thx_conv_loops *loops;
  int64_t element_size;
  int64_t phases[THX_CONV_DIMS];
  int64_t block_size[THX_CONV_DIMS]; /* the most outputs in a block */
  int64_t phase_width; /* a copy for a valid convolution has each phase's columns side by side */
} plan;

static int64_t divide_up(int64_t a, int64_t b) { return (a - 1) / b + 1; }

thx_status thx_convolution_measure(thx_convolution *self) {
  for (int d = THX_DEPTH; d < THX_CONV_DIMS; d++) {
    int64_t input = self->input.size[d], kernel = self->kernel.size[d], step = self->step[d];
    if (step < 1) return thx_refuse("Stride should be a positive integer, not %ld", step);
    if (input < 1 || kernel < 1) {
      return thx_refuse("sizes should be positive, not %ld", thx_min(input, kernel));
    }
    int64_t *output = &self->output.size[d], stepped = self->kind == THX_FULL ? input : kernel;
    if (self->kind == THX_FULL) {
      *output = thx_checked_sum(thx_checked_product(input - 1, step), kernel);
      if (*output < 0) return thx_refuse("a step of %ld makes the result too large", step);
    } else {
      int64_t reach = self->kind == THX_VALID ? kernel - 1 : thx_checked_product(kernel - 1, step);
      if (reach < 0 || reach >= input) {
        return thx_refuse("Input image is smaller than kernel: %ld elements, against %ld%s", input,
                          kernel, reach == kernel - 1 ? "" : " that the step spreads out");
      }
      *output = self->kind == THX_VALID ? divide_up(input - reach, step) : input - reach;
      if (self->kind == THX_VALID) stepped = *output;
    }
    if (stepped == 1) self->step[d] = 1; /* it is never taken, and might overflow when scaled */
  }
  return THX_OK;
}

/* ---- Blocks ---- */

/* Along one axis: a run of outputs and the kernel elements that they need. */
typedef struct {
  int64_t count;
  int64_t output, input, kernel; /* offsets */
  int64_t output_step, input_step;
  thx_taps taps;
} run;

static int64_t phase_taps(const plan *self, int d, int64_t phase) {
  int64_t size = self->problem->kernel.size[d];
  return self->phases[d] == 1 && self->problem->kind != THX_FULL
             ? size
             : divide_up(size - phase, self->problem->step[d]);
}

static int64_t phase_outputs(const plan *self, int d, int64_t phase) {
  const thx_convolution *problem = self->problem;
  if (problem->kind != THX_FULL) return problem->output.size[d];
  return problem->input.size[d] + phase_taps(self, d, phase) - 1;
}

/* The run that starts with the phase's output number `first`. */
static run run_at(const plan *self, int d, int64_t phase, int64_t first) {
  const thx_convolution *problem = self->problem;
  int64_t step = problem->step[d], taps = phase_taps(self, d, phase);
  int64_t out = problem->output.stride[d], in = problem->input.stride[d];
  int64_t kernel = problem->kernel.stride[d];
  int64_t count = thx_min(self->block_size[d], phase_outputs(self, d, phase) - first);
  if (problem->kind == THX_DILATED) {
    return (run){count, first * out, first * in, 0, out, in, {taps, step * in, kernel}};
  }
  if (problem->kind == THX_VALID && d != THX_COLUMN) {
    return (run){count, first * out, first * step * in, 0, out, step * in, {taps, in, kernel}};
  }
  if (problem->kind == THX_VALID) {
    return (run){count, 0, phase * self->phase_width, phase * kernel,
                 out,   1, {taps, 1, step * kernel}};
  }
  int64_t tap = thx_max(first - problem->input.size[d] + 1, 0), end = thx_min(taps, first + count);
  return (run){count,
               (phase + first * step) * out,
               (first - tap) * in,
               (phase + tap * step) * kernel,
               step * out,
               in,
               {end - tap, -in, step * kernel}};
}

/* Adds all the blocks along axis `d` and the later ones. `block` is set for the earlier axes. */
static void add_blocks(const plan *self, int d, thx_conv_block *block) {
  char *output = block->output;
  const char *input = block->input, *kernel = block->kernel;
  for (int64_t phase = 0; phase < self->phases[d]; phase++) {
    for (int64_t first = 0, total = phase_outputs(self, d, phase); first < total;) {
      run along = run_at(self, d, phase, first);
      first += along.count;
      block->output = output + along.output * self->element_size;
      block->input = input + along.input * self->element_size;
      block->kernel = kernel + along.kernel * self->element_size;
      block->taps[d - THX_SUMMED_PLANE] = along.taps;
      if (d == THX_COLUMN) {
        block->columns = along.count, block->output_column_step = along.output_step;
        self->loops->accumulate(block, self->problem->alpha);
        continue;
      }
      block->rows = along.count;
      block->output_row_step = along.output_step, block->input_row_step = along.input_step;
      add_blocks(self, d + 1, block);
    }
  }
}

static char *plane_of(const plan *self, const thx_conv_array *array, int64_t plane) {
  int64_t inner = self->problem->output.size[THX_INNER_PLANE];
  return array->data + (plane / inner * array->stride[THX_OUTER_PLANE] +
                        plane % inner * array->stride[THX_INNER_PLANE]) *
                           self->element_size;
}

static void scale_plane(const plan *self, char *plane) {
  const thx_conv_array *output = &self->problem->output;
  thx_conv_block slice = {.rows = output->size[THX_ROW],
                          .columns = output->size[THX_COLUMN],
                          .output_row_step = output->stride[THX_ROW],
                          .output_column_step = output->stride[THX_COLUMN]};
  for (int64_t z = 0; z < output->size[THX_DEPTH]; z++) {
    slice.output = plane + z * output->stride[THX_DEPTH] * self->element_size;
    self->loops->scale(&slice, self->problem->beta);
  }
}

static void compute_planes(int64_t begin, int64_t end, void *context) {
  const plan *self = context;
  const thx_convolution *problem = self->problem;
  for (int64_t plane = begin; plane < end; plane++) {
    thx_conv_block block;
    block.output = plane_of(self, &problem->output, plane);
    block.input = plane_of(self, &problem->input, plane);
    block.kernel = plane_of(self, &problem->kernel, plane);
    block.taps[0] =
        (thx_taps){problem->kernel.size[THX_SUMMED_PLANE], problem->input.stride[THX_SUMMED_PLANE],
                   problem->kernel.stride[THX_SUMMED_PLANE]};
    if (problem->beta.integer != thx_wide_one(problem->dtype).integer) {
      scale_plane(self, block.output);
    }
    add_blocks(self, THX_DEPTH, &block);
  }
}

/* ---- The input's copy ---- */

/* Copies the rows along dimension `d` and the later ones. */
static void copy_rows(const plan *self, int d, const thx_conv_array *copy, char *to,
                      const char *from) {
  const thx_conv_array *input = &self->problem->input;
  int64_t size = self->element_size;
  if (d < THX_COLUMN) {
    for (int64_t i = 0; i < input->size[d]; i++) {
      copy_rows(self, d + 1, copy, to + i * copy->stride[d] * size,
                from + i * input->stride[d] * size);
    }
    return;
  }
  bool splits = self->problem->kind == THX_VALID;
  int64_t step = splits ? self->problem->step[d] : 1, pitch = input->stride[d] * size;
  for (int64_t phase = 0; phase < (splits ? self->phases[d] : 1); phase++) {
    char *row = to + phase * self->phase_width * size;
    if (step * pitch == size) {
      memcpy(row, from, (size_t)(input->size[d] * size));
    } else {
      thx_elements_move(row, size, from + phase * pitch, step * pitch,
                        divide_up(input->size[d] - phase, step), size);
    }
  }
}

/* The zeros that blocks may read before and after the input, along the rows or the columns. */
static int64_t margin(const plan *self, int d) {
  if (self->problem->kind != THX_FULL) return 0;
  return thx_min(self->block_size[d], phase_taps(self, d, 0)) - 1;
}

/* Replaces the input by a copy in `*buffer`. Neighbours share the margin between them. */
static thx_status copy_input(plan *self, thx_conv_array *input, char **buffer) {
  thx_conv_array copy = *input;
  int64_t width = input->size[THX_COLUMN];
  if (self->problem->kind == THX_VALID) {
    self->phase_width = divide_up(width, self->problem->step[THX_COLUMN]);
    width = thx_checked_product(self->phase_width, self->phases[THX_COLUMN]);
  }
  int64_t extent = thx_checked_sum(width, margin(self, THX_COLUMN));
  int64_t lead =
      thx_checked_sum(thx_checked_product(extent, margin(self, THX_ROW)), margin(self, THX_COLUMN));
  copy.stride[THX_COLUMN] = 1;
  for (int d = THX_ROW; d >= 0; d--) {
    copy.stride[d] = d < THX_DEPTH && input->size[d] == 1 ? 0 : extent;
    extent = thx_checked_product(
        extent, thx_checked_sum(input->size[d], d == THX_ROW ? margin(self, d) : 0));
  }
  int64_t nbytes = thx_checked_product(
      thx_checked_sum(thx_checked_sum(lead, extent), self->loops->lanes), self->element_size);
  *buffer = nbytes < 0 ? NULL : calloc((size_t)nbytes, 1);
  if (!*buffer) return thx_fail_allocation(nbytes < 0 ? INT64_MAX : nbytes);
  copy.data = *buffer + lead * self->element_size;
  copy_rows(self, 0, &copy, copy.data, input->data);
  *input = copy;
  return THX_OK;
}

/* ---- The whole ---- */

static void choose_blocks(plan *self) {
  const thx_convolution *problem = self->problem;
  bool is_full = problem->kind == THX_FULL;
  /* A zero of the margin times an infinite weight would be a NaN. Blocks of one never meet it. */
  bool is_exact = is_full && !thx_are_finite(problem->dtype, problem->kernel.data,
                                             thx_sizes_numel(THX_CONV_DIMS, problem->kernel.size));
  for (int d = THX_DEPTH; d < THX_CONV_DIMS; d++) {
    bool splits = is_full || (problem->kind == THX_VALID && d == THX_COLUMN);
    self->phases[d] = splits ? thx_min(problem->step[d], problem->kernel.size[d]) : 1;
    self->block_size[d] = d == THX_DEPTH || is_exact ? 1 : INT64_MAX;
  }
  if (!is_full || is_exact) return;
  int64_t lanes = self->loops->lanes, width = problem->input.size[THX_COLUMN];
  self->block_size[THX_ROW] = FULL_BLOCK_ROWS;
  self->block_size[THX_COLUMN] = thx_min(divide_up(width, lanes), INT32_MAX) * 2 * lanes;
}

static void flip(thx_conv_array *kernel, int64_t element_size) {
  for (int d = THX_DEPTH; d < THX_CONV_DIMS; d++) {
    kernel->data += (kernel->size[d] - 1) * kernel->stride[d] * element_size;
    kernel->stride[d] = -kernel->stride[d];
  }
}

/* How many planes are worth a thread. */
static int64_t grain(const thx_convolution *self) {
  const thx_conv_array *visited = self->kind == THX_FULL ? &self->input : &self->output;
  double products = (double)thx_sizes_numel(4, self->kernel.size + THX_SUMMED_PLANE) *
                    (double)thx_sizes_numel(3, visited->size + THX_DEPTH);
  return self->may_use_threads ? (int64_t)(PRODUCTS_PER_THREAD / products) + 1 : INT64_MAX;
}

thx_status thx_convolve(thx_convolution *self) {
  plan work = {self, thx_conv_loops_of(self->dtype), thx_element_size(self->dtype), {0}, {0}, 0};
  char *buffer = NULL;
  choose_blocks(&work);
  if (self->kind == THX_FULL || self->input.stride[THX_COLUMN] != 1 ||
      (self->kind == THX_VALID && self->step[THX_COLUMN] > 1) ||
      self->output.size[THX_COLUMN] < work.loops->lanes) {
    THX_TRY(copy_input(&work, &self->input, &buffer));
  }
  if (self->is_convolution != (self->kind == THX_FULL)) flip(&self->kernel, work.element_size);
  thx_parallel_for(thx_sizes_numel(2, self->output.size), grain(self), compute_planes, &work);
  free(buffer);
  return THX_OK;
}

static thx_status set_row_major(thx_conv_array *self, const void *data, thx_dtype dtype) {
  THX_TRY(thx_require(data, "array"));
  self->data = (char *)data;
  int64_t extent = 1;
  for (int d = THX_COLUMN; d >= 0; d--) {
    if (d < THX_DEPTH) self->size[d] = 1;
    self->stride[d] = d < THX_DEPTH ? 0 : extent;
    extent = thx_checked_product(extent, self->size[d]);
  }
  if (thx_checked_product(extent, thx_element_size(dtype)) >= 0) return THX_OK;
  return thx_sizes_overflow(3, self->size + THX_DEPTH);
}

thx_status thx_convolve_arrays(thx_dtype dtype, thx_conv_kind kind, bool is_convolution,
                               void *output, thx_wide alpha, const void *input, const void *kernel,
                               const int64_t *sizes) {
  thx_convolution self = {.dtype = dtype,
                          .kind = kind,
                          .is_convolution = is_convolution,
                          .beta = thx_wide_one(dtype),
                          .alpha = alpha};
  for (int axis = 0; axis < 3; axis++) {
    self.input.size[THX_DEPTH + axis] = sizes[axis];
    self.kernel.size[THX_DEPTH + axis] = sizes[3 + axis];
    self.step[THX_DEPTH + axis] = sizes[6 + axis];
  }
  THX_TRY(thx_convolution_measure(&self));
  THX_TRY(set_row_major(&self.output, output, dtype));
  THX_TRY(set_row_major(&self.input, input, dtype));
  THX_TRY(set_row_major(&self.kernel, kernel, dtype));
  return thx_convolve(&self);
}
