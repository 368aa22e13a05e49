/* The storage functions that are TH's own. See THX_FORWARD in ../THCStorage.h. */
// clang-format off
THX_FORWARD(void, retain, (THCStorage *self), self)
THX_FORWARD(void, free, (THCStorage *self), self)
THX_FORWARD(real *, data, (const THCStorage *self), self)
THX_FORWARD(ptrdiff_t, size, (const THCStorage *self), self)
THX_FORWARD(real, get, (const THCStorage *self, ptrdiff_t index), self, index)
THX_FORWARD(void, set, (THCStorage *self, ptrdiff_t index, real value), self, index, value)
THX_FORWARD(void, fill, (THCStorage *self, real value), self, value)
THX_FORWARD(void, setFlag, (THCStorage *self, char flag), self, flag)
THX_FORWARD(void, clearFlag, (THCStorage *self, char flag), self, flag)
THX_FORWARD(void, resize, (THCStorage *self, ptrdiff_t size), self, size)
// clang-format on
