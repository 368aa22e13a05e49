/* thx_tensor_on_reserve, by which an empty output of the bridge grows its caller's storage. */
#include "check.h"

static thx_storage *empty_storage(void) {
  return OWN_STORAGE(thx_storage_new(THX_DTYPE_Float, THX_DEVICE_CPU, 0));
}

TEST(the_reserve_is_taken_when_elements_are_first_needed) {
  thx_storage *reserve = empty_storage();
  THFloatTensor *tensor = NULL;
  CHECK_SURVIVES_NO_MEMORY(tensor = (void *)thx_tensor_on_reserve(THX_DTYPE_Float, reserve));
  OWN(tensor);
  THFloatTensor_resize1d(tensor, 0);
  CHECK(!tensor->storage);
  CHECK_SURVIVES_NO_MEMORY(THFloatTensor_resize2d(tensor, 2, 3));
  CHECK(THX_STORAGE(tensor->storage) == reserve);
  CHECK_EQUAL(thx_storage_nbytes(reserve), 24);
  CHECK_EQUAL(thx_storage_use_count(reserve), 2);
}

TEST(an_unused_reserve_is_released) {
  thx_storage *reserve = empty_storage();
  thx_tensor_free(thx_tensor_on_reserve(THX_DTYPE_Float, reserve));
  CHECK_EQUAL(thx_storage_use_count(reserve), 1);
}

TEST(refusals) {
  thx_storage *fixed = empty_storage();
  fixed->flag &= ~TH_STORAGE_RESIZABLE;
  THFloatTensor *tensor = OWN(thx_tensor_on_reserve(THX_DTYPE_Float, fixed));
  CHECK_REFUSED(THFloatTensor_resize1d(tensor, 1), "not resizable");
  CHECK_REFUSED(thx_tensor_on_reserve(THX_DTYPE_Float, NULL), "NULL");
  CHECK_REFUSED(thx_tensor_on_reserve(THX_DTYPE_COUNT, fixed), "type");
}
