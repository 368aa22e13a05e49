/* Choosing elements by a mask, or by being non-zero. */
#include <string.h>

#include "kernels/math/implementations.h"

enum { MASK, SOURCE };

static thx_status count_ones(const thx_operand *mask, int64_t *ones) {
  thx_stream stream;
  thx_block buffer;
  thx_stream_init(&stream, mask);
  *ones = 0;
  THX_EACH_BLOCK(begin, count, mask->numel) {
    const uint8_t *flags = thx_stream_read(&stream, begin, count, THX_DTYPE_Byte, &buffer);
    uint16_t sum = 0;
    uint8_t bits = 0;
    for (int64_t i = 0; i < count; i++) sum += flags[i], bits |= flags[i];
    if (bits > 1) return thx_refuse("Mask tensor can take 0 and 1 values only");
    *ones += sum;
  }
  return THX_OK;
}

/* Lists where a block of `stream` is non-zero, and returns how many places there are: at most
 * `limit`, even if another thread has changed the elements since they were counted. */
static int64_t list_nonzero(const thx_stream *stream, int64_t begin, int64_t count, int64_t limit,
                            uint16_t *places) {
  thx_block buffer;
  thx_dtype as = stream->dtype == THX_DTYPE_Byte ? THX_DTYPE_Byte : THX_DTYPE_Bool;
  const uint8_t *flags = thx_stream_read(stream, begin, count, as, &buffer);
  int64_t found = 0;
  for (int64_t i = 0; i < count; i++) {
    places[found] = (uint16_t)i;
    found += flags[i] != 0;
  }
  return thx_min(found, limit);
}

typedef struct {
  char *block;  /* has the places */
  char *packed; /* has an element for each of them, `step` apart */
  int64_t step;
} sides;

THX_ALWAYS_INLINE void move_each(sides both, const uint16_t *places, int64_t count, bool packs,
                                 size_t size) {
  for (int64_t i = 0; i < count; i++) {
    char *chosen = both.block + places[i] * size, *packed = both.packed + i * both.step;
    memcpy(packs ? packed : chosen, packs ? chosen : packed, size);
  }
}

THX_ALWAYS_INLINE void move(sides both, const uint16_t *places, int64_t count, bool packs,
                            thx_dtype dtype) {
  int shift = thx_element_shift(dtype);
  if (shift == 0) move_each(both, places, count, packs, 1);
  if (shift == 1) move_each(both, places, count, packs, 2);
  if (shift == 2) move_each(both, places, count, packs, 4);
  if (shift == 3) move_each(both, places, count, packs, 8);
}

thx_status thx_math_masked_update(thx_call *call) {
  thx_dtype dtype = call->request->dtype;
  bool copies = call->input_count > SOURCE;
  int64_t ones, used = 0;
  THX_TRY(count_ones(&call->in[MASK], &ones));
  if (copies && call->in[SOURCE].numel < ones) {
    return thx_refuse("the mask has %ld ones, but the source has only %ld elements", ones,
                      call->in[SOURCE].numel);
  }
  THX_TRY(thx_call_output_in_place(call));
  THX_TRY(thx_check_same_count(&call->out[0], &call->in[MASK]));
  thx_stream mask, source, out;
  thx_block buffer, values;
  uint16_t places[THX_BLOCK];
  thx_stream_init(&mask, &call->in[MASK]);
  thx_stream_init(&out, &call->out[0]);
  if (copies) thx_stream_init(&source, &call->in[SOURCE]);
  thx_elements_cast(dtype, &values, thx_wide_dtype(dtype), &call->request->values[0], 1);
  THX_EACH_BLOCK(begin, count, call->out[0].numel) {
    int64_t found = list_nonzero(&mask, begin, count, ones - used, places);
    if (found == 0) continue;
    sides both = {
        (char *)thx_stream_read(&out, begin, count, dtype, &buffer),
        (char *)(copies ? thx_stream_read(&source, used, found, dtype, &values) : &values),
        copies ? thx_element_size(dtype) : 0};
    move(both, places, found, false, dtype);
    thx_stream_write(&out, begin, count, dtype, both.block);
    used += found;
  }
  return THX_OK;
}

thx_status thx_math_masked_select(thx_call *call) {
  thx_dtype dtype = call->request->dtype;
  int64_t ones, used = 0;
  THX_TRY(thx_check_same_count(&call->in[SOURCE], &call->in[MASK]));
  THX_TRY(count_ones(&call->in[MASK], &ones));
  THX_TRY(thx_call_output(call, 1, &ones));
  thx_stream mask, source, out;
  thx_block buffer, packed;
  uint16_t places[THX_BLOCK];
  thx_stream_init(&mask, &call->in[MASK]);
  thx_stream_init(&source, &call->in[SOURCE]);
  thx_stream_init(&out, &call->out[0]);
  THX_EACH_BLOCK(begin, count, call->in[MASK].numel) {
    int64_t found = list_nonzero(&mask, begin, count, ones - used, places);
    if (found == 0) continue;
    sides both = {(char *)thx_stream_read(&source, begin, count, dtype, &buffer), (char *)&packed,
                  thx_element_size(dtype)};
    move(both, places, found, true, dtype);
    thx_stream_write(&out, used, found, dtype, &packed);
    used += found;
  }
  return THX_OK;
}

thx_status thx_math_nonzero(thx_call *call) {
  const thx_geometry *shape = &call->in[0].geometry;
  int64_t total = 0, used = 0, subscript[THX_MAX_RANK];
  thx_stream in, out;
  uint16_t places[THX_BLOCK];
  thx_stream_init(&in, &call->in[0]);
  THX_EACH_BLOCK(begin, count, call->in[0].numel) {
    total += list_nonzero(&in, begin, count, count, places);
  }
  THX_TRY(thx_call_output(call, 2, (int64_t[]){total, shape->rank}));
  thx_stream_init(&in, &call->in[0]);
  thx_stream_init(&out, &call->out[0]);
  THX_EACH_BLOCK(begin, count, call->in[0].numel) {
    int64_t found = list_nonzero(&in, begin, count, total - used, places);
    for (int64_t i = 0; i < found; i++, used++) {
      int64_t *direct = thx_stream_direct(&out, used * shape->rank, THX_DTYPE_Long);
      int64_t *row = direct ? direct : subscript, position = begin + places[i];
      for (int d = shape->rank - 1; d > 0; d--) {
        row[d] = position % shape->size[d];
        position /= shape->size[d];
      }
      row[0] = position;
      if (!direct) thx_stream_write(&out, used * shape->rank, shape->rank, THX_DTYPE_Long, row);
    }
  }
  return THX_OK;
}
