/* The loops of block.h for the element type T. block.c includes this once for each. */

#define element NAMED(element)
#define vector NAMED(vector)
#define LANES ((int64_t)(THX_CONV_VECTOR_BYTES / sizeof(T)))
#define EACH_CELL _Pragma("GCC unroll 4") for (int c = 0; c < CELLS; c++)
#define VECTORIZED(name, ...) THX_VECTORIZED(name, __VA_ARGS__)

typedef T element __attribute__((may_alias, aligned(1)));
typedef T vector __attribute__((vector_size(THX_CONV_VECTOR_BYTES), may_alias, aligned(1)));

THX_ALWAYS_INLINE void NAMED(sum_cells)(const thx_conv_block *block, int64_t origin,
                                        const cell *cells, vector *sums) {
  const thx_taps *taps = block->taps;
  for (int64_t p = 0; p < taps[0].count; p++) {
    for (int64_t z = 0; z < taps[1].count; z++) {
      int64_t from = origin + p * taps[0].input_step + z * taps[1].input_step;
      int64_t weights = p * taps[0].kernel_step + z * taps[1].kernel_step;
      for (int64_t y = 0; y < taps[2].count; y++) {
        int64_t at = from + y * taps[2].input_step, weight_at = weights + y * taps[2].kernel_step;
        for (int64_t x = 0; x < taps[3].count; x++) {
          const element *input = (const element *)block->input + at;
          T weight = ((const element *)block->kernel)[weight_at];
          EACH_CELL sums[c] += weight * *(const vector *)(input + cells[c].input);
          at += taps[3].input_step, weight_at += taps[3].kernel_step;
        }
      }
    }
  }
}

/* The usual case, in which the cells are whole and side by side. */
THX_ALWAYS_INLINE void NAMED(add_adjacent)(const thx_conv_block *block, T alpha, int64_t row,
                                           int64_t column) {
  cell cells[CELLS];
  vector sums[CELLS] = {0};
  EACH_CELL cells[c].input = c * LANES;
  NAMED(sum_cells)(block, row * block->input_row_step + column, cells, sums);
  element *output = (element *)block->output + row * block->output_row_step + column;
  EACH_CELL *(vector *)(output + c * LANES) += alpha * sums[c];
}

THX_ALWAYS_INLINE void NAMED(add_any)(const thx_conv_block *block, T alpha, const cell *cells) {
  vector sums[CELLS] = {0};
  NAMED(sum_cells)(block, 0, cells, sums);
  EACH_CELL {
    element *output = (element *)block->output + cells[c].output;
    vector scaled = alpha * sums[c];
    if (block->output_column_step == 1 && cells[c].end - cells[c].first == LANES) {
      *(vector *)output += scaled;
      continue;
    }
    T values[LANES];
    memcpy(values, &scaled, sizeof values);
    for (int64_t i = cells[c].first; i < cells[c].end; i++) {
      output[i * block->output_column_step] += values[i];
    }
  }
}

VECTORIZED(NAMED(accumulate), (const thx_conv_block *given, thx_wide alpha), (given, alpha)) {
  const thx_conv_block block = *given; /* a copy, which the stores cannot alias */
  for (int64_t row = 0, column = 0; row < block.rows;) {
    for (; block.output_column_step == 1 && column + CELLS * LANES < block.columns;
         column += CELLS * LANES) {
      NAMED(add_adjacent)(&block, (T)alpha.WIDE, row, column);
    }
    cell cells[CELLS];
    EACH_CELL cells[c] = next_cell(&block, LANES, &row, &column);
    NAMED(add_any)(&block, (T)alpha.WIDE, cells);
  }
}

static void NAMED(scale)(const thx_conv_block *block, thx_wide beta) {
  int64_t columns = block->columns, step = block->output_column_step;
  for (int64_t row = 0; row < block->rows; row++) {
    element *output = (element *)block->output + row * block->output_row_step;
    if (beta.WIDE == 0 && step == 1) {
      memset(output, 0, (size_t)columns * sizeof(T));
      continue;
    }
    for (int64_t i = 0; i < columns; i++) {
      output[i * step] = beta.WIDE == 0 ? 0 : (T)((SCALAR)beta.WIDE * output[i * step]);
    }
  }
}

static const thx_conv_loops NAMED(loops) = {LANES, NAMED(accumulate), NAMED(scale)};

#undef element
#undef vector
#undef T
