/* Sorting and selection, for all types on one kind of key. NaN is the largest value, and equal
 * values keep their order. */
#include <string.h>

#include "kernels/math/plain.h"

/* An element's key in the high half, and its place in the line in the low half. */
__extension__ typedef unsigned __int128 item;

static inline uint64_t key_of(item self) { return (uint64_t)(self >> 64); }
static inline int64_t place_of(item self) { return (int64_t)(uint64_t)self; }

enum { SHORT_RUN = 16 };

static const uint64_t sign_bit = UINT64_C(1) << 63;

/* Unsigned integers in the order of the values. */
static inline uint64_t key_for(thx_dtype wide, thx_wide value) {
  if (wide == THX_DTYPE_Long) return (uint64_t)value.integer ^ sign_bit;
  value.floating += 0.0; /* turns -0 into 0 */
  uint64_t key = (uint64_t)value.integer ^ ((uint64_t)(value.integer >> 63) | sign_bit);
  return value.floating != value.floating ? UINT64_MAX : key;
}

static thx_wide value_for(thx_dtype wide, uint64_t key) {
  bool is_negative_float = wide == THX_DTYPE_Double && !(key & sign_bit);
  return (thx_wide){.integer = (int64_t)(is_negative_float ? ~key : key ^ sign_bit)};
}

/* Written without branches on the data, as is the partition below: they would be mispredicted. */
static void merge(const item *left, const item *right, const item *end, item *out) {
  const item *left_end = right;
  while (left < left_end && right < end) {
    bool takes_right = *right < *left;
    *out++ = *(takes_right ? right : left);
    right += takes_right;
    left += !takes_right;
  }
  while (left < left_end) *out++ = *left++;
  while (right < end) *out++ = *right++;
}

static void sort_items(item *items, item *spare, int64_t count) {
  item *from = items, *to = spare;
  for (int64_t width = 1; width < count; width *= 2) {
    for (int64_t at = 0; at < count; at += 2 * width) {
      merge(from + at, from + thx_min(at + width, count), from + thx_min(at + 2 * width, count),
            to + at);
    }
    item *filled = to;
    to = from;
    from = filled;
  }
  if (from != items) memcpy(items, from, (size_t)count * sizeof *items);
}

static void swap(item *a, item *b) {
  item held = *a;
  *a = *b;
  *b = held;
}

/* Splits around the median of three, and returns where that ends up. */
static int64_t partition(item *items, int64_t count) {
  item *low = items + count / 4, *middle = items + count / 2, *pivot = items + count - 1;
  if (*middle < *low) swap(low, middle);
  if (*pivot < *low) swap(low, pivot);
  if (*middle < *pivot) swap(middle, pivot);
  item bound = *pivot, *split = items;
  for (item *at = items; at < pivot; at++) {
    bool is_lower = *at < bound;
    swap(at, split);
    split += is_lower;
  }
  swap(split, pivot);
  return split - items;
}

/* Puts the item of rank `k` in its place, with the lower ones before it. Unlucky input runs out of
 * rounds and is sorted. */
static void select_item(item *items, item *spare, int64_t count, int64_t k) {
  for (int rounds = 64; count > SHORT_RUN && rounds > 0; rounds--) {
    int64_t split = partition(items, count);
    if (k == split) return;
    if (k < split) {
      count = split;
    } else {
      items += split + 1;
      count -= split + 1;
      k -= split + 1;
    }
  }
  sort_items(items, spare, count);
}

/* Puts the lowest `k` items first, in order, and loses the others. */
static void keep_lowest(item *items, int64_t count, int64_t k) {
  for (int64_t i = 1; i < count; i++) {
    item next = items[i];
    if (i >= k && next > items[k - 1]) continue;
    int64_t place = thx_min(i, k - 1);
    for (; place > 0 && next < items[place - 1]; place--) items[place] = items[place - 1];
    items[place] = next;
  }
}

/* The last of the first longest run of equal keys. */
static int64_t commonest(const item *items, int64_t count) {
  int64_t best = 0, longest = 0;
  for (int64_t i = 0, run = 0; i < count; i++) {
    run = i > 0 && key_of(items[i]) == key_of(items[i - 1]) ? run + 1 : 1;
    if (run > longest) longest = run, best = i;
  }
  return best;
}

/* One line at a time. */
typedef struct {
  thx_dtype wide;
  int64_t length;
  thx_wide *values;
  item *items, *spare;
} sorter;

static thx_status sorter_init(sorter *self, thx_call *call, int64_t length) {
  self->wide = thx_wide_dtype(call->request->dtype);
  self->length = length;
  self->items = thx_call_scratch(call, length, 2 * sizeof(item) + sizeof(thx_wide));
  if (!self->items) return THX_ERROR_MEMORY;
  self->spare = self->items + length;
  self->values = (thx_wide *)(self->spare + length);
  return THX_OK;
}

static void sorter_load(sorter *self, const thx_stream *in, int64_t line, bool descending) {
  uint64_t flip = descending ? UINT64_MAX : 0;
  thx_stream_gather(in, line * self->length, self->length, self->wide, self->values);
  for (int64_t i = 0; i < self->length; i++) {
    self->items[i] = (item)(key_for(self->wide, self->values[i]) ^ flip) << 64 | (uint64_t)i;
  }
}

/* Returns the first of the items that make up the result. */
static const item *arrange(sorter *self, int variant, int64_t k) {
  if (variant == THX_SORT || variant == THX_MODE) {
    sort_items(self->items, self->spare, self->length);
    return self->items + (variant == THX_MODE ? commonest(self->items, self->length) : 0);
  }
  if (k <= THX_FEW_RANKS) {
    keep_lowest(self->items, self->length, k);
    return variant == THX_TOP ? self->items : self->items + k - 1;
  }
  select_item(self->items, self->spare, self->length, k - 1);
  if (variant != THX_TOP) return self->items + k - 1;
  sort_items(self->items, self->spare, k);
  return self->items;
}

static void deliver(const sorter *self, const item *items, int64_t total, const thx_stream *out,
                    int64_t line) {
  thx_block values, places;
  THX_EACH_BLOCK(at, count, total) {
    for (int64_t i = 0; i < count; i++) {
      places.integers[i] = place_of(items[at + i]);
      values.integers[i] = self->values[place_of(items[at + i])].integer;
    }
    thx_stream_write(&out[0], line * total + at, count, self->wide, &values);
    thx_stream_write(&out[1], line * total + at, count, THX_DTYPE_Long, &places);
  }
}

bool thx_ranks_of(thx_ranks *self, const thx_request *request, int variant, int64_t length) {
  int64_t k = variant == THX_TOP || variant == THX_KTH ? request->count[0]
              : variant == THX_SORT                    ? length
                                                       : (length + 1) / 2;
  if (k < 1 || k > length) return false;
  int64_t count = thx_order_reduces(variant) ? 1 : k;
  *self = (thx_ranks){k - count, count, request->flag};
  return true;
}

static bool order_plainly(const thx_call *call, thx_ranks ranks) {
  thx_plain in;
  return call->variant != THX_MODE && thx_plain_of(&in, &call->in[0], call->request->dim) &&
         thx_view_is_flat(&call->out[0]) && thx_view_is_flat(&call->out[1]) &&
         thx_plain_order(&in, ranks, call->out[0].data, (int64_t *)call->out[1].data);
}

thx_status thx_math_order(thx_call *call) {
  int dim = call->request->dim, variant = call->variant;
  THX_TRY(thx_check_dim(&call->in[0], dim));
  int64_t length = call->in[0].geometry.size[dim];
  thx_ranks ranks;
  if (!thx_ranks_of(&ranks, call->request, variant, length)) {
    return thx_fail(THX_ERROR_INDEX, "k is %ld, which is out of range for a dimension of size %ld",
                    call->request->count[0], length);
  }
  sorter work;
  THX_TRY(sorter_init(&work, call, length));
  THX_TRY(thx_order_reduces(variant) ? thx_call_output_reduced(call)
                                     : thx_call_output_along(call, &call->in[0], dim, ranks.count));
  if (order_plainly(call, ranks)) return THX_OK;
  thx_stream in, out[2];
  thx_stream_init_moved(&in, &call->in[0], dim, false);
  for (int o = 0; o < 2; o++) thx_stream_init_moved(&out[o], &call->out[o], dim, false);
  for (int64_t line = 0; line < call->in[0].numel / length; line++) {
    sorter_load(&work, &in, line, call->request->flag);
    deliver(&work, arrange(&work, variant, ranks.first + ranks.count), ranks.count, out, line);
  }
  return THX_OK;
}

/* ---- The median of all elements, without a copy of them ---- */

enum { BUCKET_BITS = 10, BUCKETS = 1 << BUCKET_BITS };

typedef struct {
  uint64_t low, high;
  int64_t count;
} bucket;

/* Splits the keys of `range` into buckets, and returns the one that holds rank `*k`. */
static bucket narrow(const thx_stream *in, int64_t numel, bucket range, int64_t *k) {
  thx_dtype wide = thx_wide_dtype(in->dtype);
  uint64_t width = range.high - range.low;
  int shift = (int)thx_max(64 - __builtin_clzll(width) - BUCKET_BITS, 0);
  bucket buckets[BUCKETS], *chosen = buckets;
  thx_wide buffer[THX_BLOCK];
  for (uint64_t i = 0; i <= width >> shift; i++) buckets[i] = (bucket){UINT64_MAX, 0, 0};
  THX_EACH_BLOCK(begin, count, numel) {
    thx_stream_gather(in, begin, count, wide, buffer);
    for (int64_t i = 0; i < count; i++) {
      uint64_t key = key_for(wide, buffer[i]);
      if (key - range.low > width) continue;
      bucket *own = &buckets[(key - range.low) >> shift];
      own->low = key < own->low ? key : own->low;
      own->high = key > own->high ? key : own->high;
      own->count++;
    }
  }
  for (; *k >= chosen->count && chosen < buckets + (width >> shift); chosen++) *k -= chosen->count;
  return *chosen;
}

thx_status thx_math_median_all(thx_call *call) {
  thx_stream in;
  THX_TRY(thx_check_not_empty(&call->in[0]));
  thx_views_reorder(1, (thx_operand *[]){&call->in[0]});
  thx_stream_init(&in, &call->in[0]);
  int64_t numel = call->in[0].numel, k = (numel - 1) / 2;
  bucket range = {0, UINT64_MAX, numel};
  while (range.low < range.high) range = narrow(&in, numel, range, &k);
  call->answer = value_for(thx_wide_dtype(in.dtype), range.low);
  return THX_OK;
}
