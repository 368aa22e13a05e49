/* Until PyTorch 0.2, reductions had no `keepdim` and always kept the dimension, and stdall and
 * varall had no `biased`. These macros add that last argument to a call that is one short. Any
 * other call, and a function's address, are untouched. The preprocessor cannot define macros in a
 * loop, hence the list. */
#ifndef THX_SHORT_REDUCTIONS_INC
#define THX_SHORT_REDUCTIONS_INC

#define THX_SAME(...) (__VA_ARGS__)
#define THX_WITH_0(...) (__VA_ARGS__, 0)
#define THX_WITH_1(...) (__VA_ARGS__, 1)
#define THX_TENTH(a, b, c, d, e, f, g, h, i, tenth, ...) tenth

/* The argument list, with one more if it has that many. */
#define THX_AFTER_1(...)                                                                       \
  THX_TENTH(__VA_ARGS__, THX_SAME, THX_SAME, THX_SAME, THX_SAME, THX_SAME, THX_SAME, THX_SAME, \
            THX_SAME, THX_WITH_0, ~)                                                           \
  (__VA_ARGS__)
#define THX_AFTER_3(...)                                                                         \
  THX_TENTH(__VA_ARGS__, THX_SAME, THX_SAME, THX_SAME, THX_SAME, THX_SAME, THX_SAME, THX_WITH_1, \
            THX_SAME, THX_SAME, ~)                                                               \
  (__VA_ARGS__)
#define THX_AFTER_4(...)                                                                         \
  THX_TENTH(__VA_ARGS__, THX_SAME, THX_SAME, THX_SAME, THX_SAME, THX_SAME, THX_WITH_1, THX_SAME, \
            THX_SAME, THX_SAME, ~)                                                               \
  (__VA_ARGS__)
#define THX_AFTER_5(...)                                                                         \
  THX_TENTH(__VA_ARGS__, THX_SAME, THX_SAME, THX_SAME, THX_SAME, THX_WITH_1, THX_SAME, THX_SAME, \
            THX_SAME, THX_SAME, ~)                                                               \
  (__VA_ARGS__)

#define THByteTensor_sum(...) THByteTensor_sum THX_AFTER_3(__VA_ARGS__)
#define THByteTensor_prod(...) THByteTensor_prod THX_AFTER_3(__VA_ARGS__)
#define THByteTensor_max(...) THByteTensor_max THX_AFTER_4(__VA_ARGS__)
#define THByteTensor_min(...) THByteTensor_min THX_AFTER_4(__VA_ARGS__)
#define THByteTensor_median(...) THByteTensor_median THX_AFTER_4(__VA_ARGS__)
#define THByteTensor_mode(...) THByteTensor_mode THX_AFTER_4(__VA_ARGS__)
#define THByteTensor_kthvalue(...) THByteTensor_kthvalue THX_AFTER_5(__VA_ARGS__)

#define THCharTensor_sum(...) THCharTensor_sum THX_AFTER_3(__VA_ARGS__)
#define THCharTensor_prod(...) THCharTensor_prod THX_AFTER_3(__VA_ARGS__)
#define THCharTensor_max(...) THCharTensor_max THX_AFTER_4(__VA_ARGS__)
#define THCharTensor_min(...) THCharTensor_min THX_AFTER_4(__VA_ARGS__)
#define THCharTensor_median(...) THCharTensor_median THX_AFTER_4(__VA_ARGS__)
#define THCharTensor_mode(...) THCharTensor_mode THX_AFTER_4(__VA_ARGS__)
#define THCharTensor_kthvalue(...) THCharTensor_kthvalue THX_AFTER_5(__VA_ARGS__)

#define THShortTensor_sum(...) THShortTensor_sum THX_AFTER_3(__VA_ARGS__)
#define THShortTensor_prod(...) THShortTensor_prod THX_AFTER_3(__VA_ARGS__)
#define THShortTensor_max(...) THShortTensor_max THX_AFTER_4(__VA_ARGS__)
#define THShortTensor_min(...) THShortTensor_min THX_AFTER_4(__VA_ARGS__)
#define THShortTensor_median(...) THShortTensor_median THX_AFTER_4(__VA_ARGS__)
#define THShortTensor_mode(...) THShortTensor_mode THX_AFTER_4(__VA_ARGS__)
#define THShortTensor_kthvalue(...) THShortTensor_kthvalue THX_AFTER_5(__VA_ARGS__)

#define THIntTensor_sum(...) THIntTensor_sum THX_AFTER_3(__VA_ARGS__)
#define THIntTensor_prod(...) THIntTensor_prod THX_AFTER_3(__VA_ARGS__)
#define THIntTensor_max(...) THIntTensor_max THX_AFTER_4(__VA_ARGS__)
#define THIntTensor_min(...) THIntTensor_min THX_AFTER_4(__VA_ARGS__)
#define THIntTensor_median(...) THIntTensor_median THX_AFTER_4(__VA_ARGS__)
#define THIntTensor_mode(...) THIntTensor_mode THX_AFTER_4(__VA_ARGS__)
#define THIntTensor_kthvalue(...) THIntTensor_kthvalue THX_AFTER_5(__VA_ARGS__)

#define THLongTensor_sum(...) THLongTensor_sum THX_AFTER_3(__VA_ARGS__)
#define THLongTensor_prod(...) THLongTensor_prod THX_AFTER_3(__VA_ARGS__)
#define THLongTensor_max(...) THLongTensor_max THX_AFTER_4(__VA_ARGS__)
#define THLongTensor_min(...) THLongTensor_min THX_AFTER_4(__VA_ARGS__)
#define THLongTensor_median(...) THLongTensor_median THX_AFTER_4(__VA_ARGS__)
#define THLongTensor_mode(...) THLongTensor_mode THX_AFTER_4(__VA_ARGS__)
#define THLongTensor_kthvalue(...) THLongTensor_kthvalue THX_AFTER_5(__VA_ARGS__)

#define THFloatTensor_sum(...) THFloatTensor_sum THX_AFTER_3(__VA_ARGS__)
#define THFloatTensor_prod(...) THFloatTensor_prod THX_AFTER_3(__VA_ARGS__)
#define THFloatTensor_max(...) THFloatTensor_max THX_AFTER_4(__VA_ARGS__)
#define THFloatTensor_min(...) THFloatTensor_min THX_AFTER_4(__VA_ARGS__)
#define THFloatTensor_median(...) THFloatTensor_median THX_AFTER_4(__VA_ARGS__)
#define THFloatTensor_mode(...) THFloatTensor_mode THX_AFTER_4(__VA_ARGS__)
#define THFloatTensor_kthvalue(...) THFloatTensor_kthvalue THX_AFTER_5(__VA_ARGS__)
#define THFloatTensor_mean(...) THFloatTensor_mean THX_AFTER_3(__VA_ARGS__)
#define THFloatTensor_norm(...) THFloatTensor_norm THX_AFTER_4(__VA_ARGS__)
#define THFloatTensor_std(...) THFloatTensor_std THX_AFTER_4(__VA_ARGS__)
#define THFloatTensor_var(...) THFloatTensor_var THX_AFTER_4(__VA_ARGS__)
#define THFloatTensor_stdall(...) THFloatTensor_stdall THX_AFTER_1(__VA_ARGS__)
#define THFloatTensor_varall(...) THFloatTensor_varall THX_AFTER_1(__VA_ARGS__)

#define THDoubleTensor_sum(...) THDoubleTensor_sum THX_AFTER_3(__VA_ARGS__)
#define THDoubleTensor_prod(...) THDoubleTensor_prod THX_AFTER_3(__VA_ARGS__)
#define THDoubleTensor_max(...) THDoubleTensor_max THX_AFTER_4(__VA_ARGS__)
#define THDoubleTensor_min(...) THDoubleTensor_min THX_AFTER_4(__VA_ARGS__)
#define THDoubleTensor_median(...) THDoubleTensor_median THX_AFTER_4(__VA_ARGS__)
#define THDoubleTensor_mode(...) THDoubleTensor_mode THX_AFTER_4(__VA_ARGS__)
#define THDoubleTensor_kthvalue(...) THDoubleTensor_kthvalue THX_AFTER_5(__VA_ARGS__)
#define THDoubleTensor_mean(...) THDoubleTensor_mean THX_AFTER_3(__VA_ARGS__)
#define THDoubleTensor_norm(...) THDoubleTensor_norm THX_AFTER_4(__VA_ARGS__)
#define THDoubleTensor_std(...) THDoubleTensor_std THX_AFTER_4(__VA_ARGS__)
#define THDoubleTensor_var(...) THDoubleTensor_var THX_AFTER_4(__VA_ARGS__)
#define THDoubleTensor_stdall(...) THDoubleTensor_stdall THX_AFTER_1(__VA_ARGS__)
#define THDoubleTensor_varall(...) THDoubleTensor_varall THX_AFTER_1(__VA_ARGS__)

#endif
