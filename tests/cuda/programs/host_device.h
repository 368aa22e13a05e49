/* For the test programs: a check, and a backend whose two devices are host memory. */
#define CHECK(...)                                              \
  do {                                                          \
    if (!(__VA_ARGS__)) {                                       \
      fprintf(stderr, "line %d: %s\n", __LINE__, #__VA_ARGS__); \
      exit(1);                                                  \
    }                                                           \
  } while (0)

static long current_device, current_stream;

static thx_status allocate(void *context, thx_device device, int64_t nbytes, void **data) {
  *data = malloc((size_t)nbytes);
  return THX_OK;
}
static void release(void *context, thx_device device, void *data) { free(data); }
static thx_status transfer(void *context, thx_device to_device, void *to, thx_device from_device,
                           const void *from, int64_t nbytes) {
  memcpy(to, from, (size_t)nbytes);
  return THX_OK;
}
static thx_status query(void *context, thx_query what, thx_device device, int64_t *answer) {
  *answer = what == THX_QUERY_DEVICE ? current_device : current_stream;
  return THX_OK;
}

static void register_backend(void) {
  thx_backend backend = {sizeof backend, NULL, 2, allocate, release, transfer, query, NULL};
  CHECK(thx_backend_register(&backend) == THX_OK);
}

static inline int raises(void (*body)(void *), void *argument, const char *text) {
  return thx_pcall(body, argument) != THX_OK && strstr(thx_error_message(), text);
}
