/* MT19937, as defined by Matsumoto and Nishimura (1998), with their seeding of 2002. */
#include "kernels/math/generator.h"

#include <errno.h>
#include <sys/random.h>

enum { WORDS = _MERSENNE_STATE_N, SHIFT = _MERSENNE_STATE_M };

void thx_generator_seed(THGenerator *self, unsigned long seed) {
  memset(self, 0, sizeof *self); /* the padding too, since the state is saved as bytes */
  self->the_initial_seed = seed;
  self->left = self->seeded = 1;
  uint32_t word = (uint32_t)seed;
  for (uint32_t i = 0; i < WORDS; i++) {
    self->state[i] = word;
    word = 1812433253u * (word ^ word >> 30) + i + 1;
  }
}

thx_status thx_system_seed(unsigned long *seed) {
  if (getentropy(seed, sizeof *seed) == 0) return THX_OK;
  return thx_fail(THX_ERROR_UNSUPPORTED, "the system gave no random seed: %s", strerror(errno));
}

/* `left` is one more than the number of words still to be used, from `next` on. */
bool thx_generator_is_valid(const THGenerator *self) {
  return self && self->seeded == 1 && self->left > 0 && self->left <= WORDS &&
         self->next <= (unsigned long)(WORDS + 1 - self->left);
}

thx_status thx_generator_check(const THGenerator *self) {
  THX_TRY(thx_require(self, "generator"));
  return thx_generator_is_valid(self) ? THX_OK : thx_refuse("Invalid RNG state");
}

static void refill(THGenerator *self) {
  unsigned long *state = self->state;
  for (int i = 0, after = 1, far = SHIFT; i < WORDS; i++) {
    unsigned long joined = (state[i] & 0x80000000) | (state[after] & 0x7fffffff);
    state[i] = state[far] ^ joined >> 1 ^ (-(joined & 1) & 0x9908b0df);
    if (++after == WORDS) after = 0;
    if (++far == WORDS) far = 0;
  }
}

/* The fields are read once, so that threads sharing a generator stay inside its state. */
uint32_t thx_generator_bits(THGenerator *self) {
  unsigned long next = self->next;
  if (--self->left <= 0 || next >= WORDS) {
    refill(self);
    self->left = WORDS;
    next = 0;
  }
  self->next = next + 1;
  uint32_t bits = (uint32_t)self->state[next];
  bits ^= bits >> 11;
  bits ^= bits << 7 & 0x9d2c5680;
  bits ^= bits << 15 & 0xefc60000;
  return bits ^ bits >> 18;
}

double thx_generator_unit(THGenerator *self) { return thx_generator_bits(self) * 0x1p-32; }

/* ---- Distributions ---- */

/* Box and Muller's method gives two values, and the generator keeps the second for next time. */
static double standard_normal(THGenerator *self) {
  self->normal_is_valid = !self->normal_is_valid;
  if (!self->normal_is_valid) return self->normal_rho * sin(2 * M_PI * self->normal_x);
  self->normal_x = thx_generator_unit(self);
  self->normal_y = thx_generator_unit(self);
  self->normal_rho = sqrt(-2 * log(1 - self->normal_y));
  return self->normal_rho * cos(2 * M_PI * self->normal_x);
}

/* Torch7 drew 32 bits whatever the span. A larger span needs more to be covered. */
static int64_t integer_between(THGenerator *self, int64_t low, int64_t high) {
  uint64_t span = (uint64_t)high - (uint64_t)low, bits = thx_generator_bits(self);
  if (span > UINT64_C(1) << 32) bits = bits << 32 | thx_generator_bits(self);
  return (int64_t)((uint64_t)low + bits % span);
}

thx_status thx_distribution_check(thx_distribution kind, const thx_wide *parameters) {
  double first = parameters[0].floating, second = parameters[1].floating;
  if (kind == THX_INTEGER && parameters[0].integer >= parameters[1].integer) {
    return thx_refuse("max must be greater than min, but they are %ld and %ld",
                      parameters[1].integer, parameters[0].integer);
  }
  if (kind == THX_GEOMETRIC && !(first > 0 && first < 1)) {
    return thx_refuse("p must be > 0 and < 1, not %g", first);
  }
  if (kind == THX_BERNOULLI && !(first >= 0 && first <= 1)) {
    return thx_refuse("p must be >= 0 and <= 1, not %g", first);
  }
  if ((kind == THX_NORMAL || kind == THX_LOG_NORMAL) && !(second > 0)) {
    return thx_refuse("standard deviation must be strictly positive, not %g", second);
  }
  if (kind == THX_EXPONENTIAL && !(first > 0)) {
    return thx_refuse("lambda must be strictly positive, not %g", first);
  }
  return THX_OK;
}

static int64_t draw_integer(thx_distribution kind, const thx_wide *parameters, THGenerator *self) {
  switch (kind) {
    case THX_BITS:
      return parameters[0].integer ? thx_generator_bits(self) % (uint32_t)parameters[0].integer
                                   : thx_generator_bits(self);
    case THX_INTEGER:
      return integer_between(self, parameters[0].integer, parameters[1].integer);
    case THX_GEOMETRIC:
      return (int64_t)(log(1 - thx_generator_unit(self)) / log(parameters[0].floating)) + 1;
    default:
      return thx_generator_unit(self) <= parameters[0].floating && parameters[0].floating > 0;
  }
}

static double draw_floating(thx_distribution kind, double first, double second, THGenerator *self) {
  switch (kind) {
    case THX_UNIFORM:
      return thx_generator_unit(self) * (second - first) + first;
    case THX_NORMAL:
      return standard_normal(self) * second + first;
    case THX_LOG_NORMAL:
      return exp(standard_normal(self) * second + first);
    case THX_EXPONENTIAL:
      return -1 / first * log(1 - thx_generator_unit(self));
    default:
      return first + second * tan(M_PI * (thx_generator_unit(self) - 0.5));
  }
}

thx_wide thx_distribution_draw(thx_distribution kind, const thx_wide *parameters,
                               THGenerator *generator) {
  if (thx_distribution_is_integral(kind)) {
    return (thx_wide){.integer = draw_integer(kind, parameters, generator)};
  }
  return (thx_wide){
      .floating = draw_floating(kind, parameters[0].floating, parameters[1].floating, generator)};
}
