/* A C program on the TH API: grow a table row by row, take a view, and recover from an error. */
#include <TH/TH.h>

static void take_missing_column(void *table) { THFloatTensor_newSelect(table, 1, 9); }

int main(void) {
  THFloatTensor *table = THFloatTensor_new();
  for (long row = 0; row < 4; row++) {
    THFloatTensor_resize2d(table, row + 1, 2);
    THFloatTensor_set2d(table, row, 0, row);
    THFloatTensor_set2d(table, row, 1, row * row);
  }

  THFloatTensor *squares = THFloatTensor_newSelect(table, 1, 1);
  printf("table %s, sum of squares %g\n", THFloatTensor_sizeDesc(table).str,
         THFloatTensor_sumall(squares));

  if (thx_pcall(take_missing_column, table)) printf("refused: %s\n", thx_error_message());

  THFloatTensor_free(squares);
  THFloatTensor_free(table);
  return 0;
}
