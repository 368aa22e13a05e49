/* Sees a copy as a stack of planes, and shares them among threads. */
#include "kernels/copy_plan.h"

#include "kernels/copy_plane.h"
#include "kernels/threads.h"

enum {
  STREAMING_BYTES = 1 << 24, /* so much would only pass through the caches */
  BAND = 64 /* elements; threads split a row or a column only at multiples of this */
};

typedef struct {
  thx_loop loop;   /* with one shape, over the planes; otherwise over the elements */
  thx_plane plane; /* the steps and sizes that all planes share */
  bool streams;
  bool splits_rows;
  int64_t band;  /* the rows or columns in one unit of work */
  int64_t bands; /* the units in one plane */
} copy_plan;

/* What one thread does to each plane that the loop hands it. */
typedef struct {
  const copy_plan *plan;
  int64_t first_band, bands;
} plane_job;

/* False only if each dimension steps over everything that the finer ones reach. */
static bool may_overlap_itself(const thx_geometry *self) {
  for (int d = 0; d < self->rank; d++) {
    int64_t reach = 0;
    for (int finer = 0; finer < self->rank; finer++) {
      if (finer != d && self->stride[finer] <= self->stride[d])
        reach += (self->size[finer] - 1) * self->stride[finer];
    }
    if (self->size[d] > 1 && self->stride[d] <= reach) return true;
  }
  return false;
}

/* Removes a dimension from both walks, and returns its size. */
static int64_t take_dimension(thx_loop *loop, int dim, int64_t *to_step, int64_t *from_step) {
  int64_t size = loop->walks[0].size[dim];
  *to_step = loop->walks[0].step[dim];
  *from_step = loop->walks[1].step[dim];
  for (thx_walk *walk = loop->walks; walk < loop->walks + 2; walk++) {
    if (walk->rank == 1) {
      walk->size[0] = 1;
      walk->step[0] = 0;
      continue;
    }
    walk->rank--;
    for (int d = dim; d < walk->rank; d++) {
      walk->size[d] = walk->size[d + 1];
      walk->step[d] = walk->step[d + 1];
    }
  }
  return size;
}

/* The columns are the destination's finest dimension. The rows are the source's finest, if that
 * is another one, and otherwise the destination's next. */
static void choose_plane(copy_plan *plan) {
  thx_plane *plane = &plan->plane;
  const thx_walk *from = &plan->loop.walks[1];
  plane->columns = take_dimension(&plan->loop, 0, &plane->to.column_step, &plane->from.column_step);
  int dim = 0;
  int64_t finest = plane->from.column_step;
  for (int d = 0; d < from->rank; d++) {
    if (from->step[d] > 0 && from->step[d] < finest) finest = from->step[dim = d];
  }
  plane->rows = take_dimension(&plan->loop, dim, &plane->to.row_step, &plane->from.row_step);
  plan->loop.numel = thx_sizes_numel(from->rank, from->size);
}

static void choose_bands(copy_plan *plan) {
  const thx_plane *plane = &plan->plane;
  bool transposed = thx_plane_is_transposed(plane);
  plan->splits_rows = plane->rows > (transposed ? plane->columns : thx_min(BAND, plane->columns));
  plan->band = plan->splits_rows && !transposed ? 1 : BAND;
  plan->bands = ((plan->splits_rows ? plane->rows : plane->columns) - 1) / plan->band + 1;
}

static void copy_planes(char *const *data, const int64_t *step, int64_t count, void *context) {
  const plane_job *job = context;
  const copy_plan *plan = job->plan;
  thx_plane plane = plan->plane;
  plane.to.data = data[0];
  plane.from.data = data[1];
  int64_t start = job->first_band * plan->band, length = job->bands * plan->band;
  thx_plane first = plan->splits_rows ? thx_plane_part(&plane, start, length, 0, plane.columns)
                                      : thx_plane_part(&plane, 0, plane.rows, start, length);
  plane = first;
  for (int64_t i = 0; i < count; i++) {
    plane.to.data = first.to.data + i * step[0];
    plane.from.data = first.from.data + i * step[1];
    thx_plane_copy(&plane, plan->streams);
  }
}

/* A range of bands is the end of one plane, some whole planes, and the start of another. */
static void copy_bands(int64_t begin, int64_t end, void *context) {
  const copy_plan *plan = context;
  while (begin < end) {
    int64_t plane = begin / plan->bands, band = begin % plan->bands;
    plane_job job = {plan, band, thx_min(plan->bands - band, end - begin)};
    int64_t planes = job.bands == plan->bands ? (end - begin) / plan->bands : 1;
    thx_loop_run(&plan->loop, plane, plane + planes, copy_planes, &job);
    begin += planes * job.bands;
  }
  if (plan->streams) thx_kernels->fence();
}

static void copy_row(char *const *data, const int64_t *step, int64_t count, void *context) {
  const thx_plane *types = &((const copy_plan *)context)->plane;
  thx_plane row = {
      {data[0], 0, step[0], types->to.dtype}, {data[1], 0, step[1], types->from.dtype}, 1, count};
  thx_plane_copy(&row, false);
}

static void copy_range(int64_t begin, int64_t end, void *context) {
  thx_loop_run(&((const copy_plan *)context)->loop, begin, end, copy_row, context);
}

/* Runs `task` over `count` units, in at most about `shares` pieces. */
static void share(copy_plan *plan, thx_range_task task, int64_t count, int64_t shares,
                  const thx_host_lock *lock) {
  void *released = lock ? lock->release() : NULL;
  thx_parallel_for(count, count / shares, task, plan);
  if (lock) lock->acquire(released);
}

void thx_copy_elements(const thx_operand *to, const thx_operand *from, thx_order order,
                       const thx_host_lock *lock) {
  bool keeps_order = may_overlap_itself(&to->geometry);
  int shift = (int)thx_max(thx_element_shift(to->dtype), thx_element_shift(from->dtype));
  int64_t shares = to->numel / (THX_LONG_WORK_BYTES >> shift);
  if (shares == 0) lock = NULL;
  if (shares == 0 || keeps_order) shares = 1;

  copy_plan plan;
  thx_loop_init(&plan.loop, 2, (const thx_operand *[]){to, from},
                keeps_order ? order : THX_ANY_ORDER);
  plan.plane = (thx_plane){{to->data, 0, 0, to->dtype}, {from->data, 0, 0, from->dtype}, 0, 0};
  if (keeps_order || !plan.loop.same_shape) {
    share(&plan, copy_range, to->numel, shares, lock);
    return;
  }
  choose_plane(&plan);
  if (shares == 1 && !lock && plan.loop.numel == 1) {
    thx_plane_copy(&plan.plane, false);
    return;
  }
  plan.streams = thx_kernels->stream && to->numel >= STREAMING_BYTES >> shift;
  choose_bands(&plan);
  share(&plan, copy_bands, plan.loop.numel * plan.bands, shares, lock);
}
