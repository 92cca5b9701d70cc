/* Prints floats and doubles with exactly Java's digits. The method is Steele and White's
 * free-format printing, which emits digits until they are within a margin of the value. Java
 * departs from it in small ways, and so do we, which is why these are not always the shortest
 * digits. */
#include "engine/data/text/decimal.h"
#include "engine/data/text/java_text.h"

/* A big unsigned integer, with room for 2^53 * 5^324 and for the scaling done while printing. */
typedef struct natural {
  size_t size;
  uint64_t limbs[20];
} natural;

static void multiply(natural *n, uint64_t factor) {
  pm_uint128 carry = 0;
  for (size_t i = 0; i < n->size; i++) {
    carry += (pm_uint128)n->limbs[i] * factor;
    n->limbs[i] = (uint64_t)carry;
    carry >>= 64;
  }
  if (carry != 0) {
    n->limbs[n->size++] = (uint64_t)carry;
  }
}

static void set_product(natural *n, uint64_t value, int fives, int twos) {
  n->size = 1;
  n->limbs[0] = value;
  for (; fives > 0; fives -= 27) {
    multiply(n, (uint64_t)(pm_powers_of_ten[PM_MIN(fives, 27)] >> PM_MIN(fives, 27)));
  }
  for (; twos > 0; twos -= 63) {
    multiply(n, UINT64_C(1) << PM_MIN(twos, 63));
  }
}

static uint64_t limb(const natural *n, size_t index) {
  return index < n->size ? n->limbs[index] : 0;
}

/* The sign of a + b - c. */
static int compare_sum(const natural *a, const natural *b, const natural *c) {
  const size_t size = PM_MAX(PM_MAX(a->size, b->size), c->size);
  pm_int128 carry = 0;
  bool nonzero = false;
  for (size_t i = 0; i < size; i++) {
    carry += (pm_int128)limb(a, i) + limb(b, i) - limb(c, i);
    nonzero |= (uint64_t)carry != 0;
    carry >>= 64;
  }
  return carry < 0 ? -1 : carry > 0 || nonzero;
}

static bool less(const natural *a, const natural *b) {
  for (size_t i = PM_MAX(a->size, b->size); i-- > 0;) {
    if (limb(a, i) != limb(b, i)) {
      return limb(a, i) < limb(b, i);
    }
  }
  return false;
}

static void subtract(natural *a, const natural *b) {
  pm_int128 borrow = 0;
  for (size_t i = 0; i < a->size; i++) {
    borrow += (pm_int128)a->limbs[i] - limb(b, i);
    a->limbs[i] = (uint64_t)borrow;
    borrow >>= 64;
  }
}

/* The state of printing: rest / unit is still to be printed, and margin / unit may be left off. */
typedef struct generator {
  natural rest, unit, ten_units, margin;
  int word; /* 32 or 64 if Java uses machine integers for this value, or 0 if it uses big ones. */
  bool may_stop;  /* Whether the digits so far are within the margin. */
  bool may_raise; /* They would be within the margin if the last one were raised by 1. */
} generator;

static int64_t wrap(uint64_t value, int word) {
  return word == 32 ? (int32_t)(uint32_t)value : (int64_t)value;
}

static int next_digit(generator *g) {
  int digit = 0;
  if (g->word != 0) {
    /* Where Java uses machine integers, its margin can overflow, and an error equal to the margin
     * counts as too large. Both affect the last digit, so we do the same. */
    const uint64_t rest = g->rest.limbs[0] % g->unit.limbs[0] * 10;
    const int64_t margin = wrap(g->margin.limbs[0] * 10, g->word);
    digit = (int)(g->rest.limbs[0] / g->unit.limbs[0]);
    g->rest.limbs[0] = rest;
    g->margin.limbs[0] = (uint64_t)margin;
    g->may_stop = margin <= 0 || (int64_t)rest < margin;
    g->may_raise =
        margin <= 0 || wrap(rest + (uint64_t)margin, g->word) > (int64_t)g->ten_units.limbs[0];
    return digit;
  }
  for (; !less(&g->rest, &g->unit); digit++) {
    subtract(&g->rest, &g->unit);
  }
  multiply(&g->rest, 10);
  multiply(&g->margin, 10);
  g->may_stop = less(&g->rest, &g->margin);
  g->may_raise = compare_sum(&g->rest, &g->margin, &g->ten_units) >= 0;
  return digit;
}

/* Estimates the number of bits in a power of five, as Java does. */
static int bits_of_fives(int fives) {
  if (fives == 0 || fives > 26) {
    return 3 * fives;
  }
  return 64 - __builtin_clzll((uint64_t)(pm_powers_of_ten[fives] >> fives));
}

/* A positive value, odd * 2^twos. The neighbouring floats or doubles are 2^gap apart. */
typedef struct binary {
  uint64_t odd;
  int twos;
  int gap;
} binary;

/* The value digits * 10^tens. */
typedef struct decimal {
  uint64_t digits;
  int tens;
} decimal;

/* Readies `g` to give the digits from the place of 10^tens down. */
static void start(generator *g, binary value, int tens) {
  const int margin_twos = value.gap - (value.odd == 1 ? 2 : 1);
  const int common = PM_MIN(PM_MIN(value.twos, tens), margin_twos);
  const int fives = PM_MAX(-tens, 0);
  set_product(&g->rest, value.odd, fives, value.twos - common);
  set_product(&g->margin, 1, fives, margin_twos - common);
  set_product(&g->unit, 1, fives + tens, tens - common);
  set_product(&g->ten_units, 10, fives + tens, tens - common);
  const int rest_bits =
      64 - __builtin_clzll(value.odd) + value.twos - common + bits_of_fives(fives);
  const int bits = PM_MAX(rest_bits, tens - common + 1 + bits_of_fives(fives + tens + 1));
  g->word = bits < 32 ? 32 : bits < 64 ? 64 : 0;
}

static decimal free_format(binary value, int tens) {
  generator g;
  start(&g, value, tens);
  decimal result = {(uint64_t)next_digit(&g), tens};
  const int first_place = tens - (result.digits == 0 && !g.may_raise);
  /* Scientific notation always has a digit after the point, so Java computes a second digit. */
  for (bool more = first_place < -3 || first_place >= 8; more || !(g.may_stop || g.may_raise);
       more = false) {
    result.digits = result.digits * 10 + (uint64_t)next_digit(&g);
    result.tens--;
  }
  if (g.may_raise) {
    const int side = g.may_stop ? compare_sum(&g.rest, &g.rest, &g.ten_units) : 1;
    result.digits += side > 0 || (side == 0 && result.digits % 2 == 1);
  }
  return result;
}

/* For a whole number below 2^63, Java prints each digit whose place is worth at least a quarter of
 * the gap between neighbouring doubles. */
static decimal whole_number(binary value) {
  int tens = 0;
  while (value.gap > 2 && pm_powers_of_ten[tens + 1] <= (pm_int128)1 << (value.gap - 2)) {
    tens++;
  }
  const uint64_t place = (uint64_t)pm_powers_of_ten[tens];
  return (decimal){((value.odd << value.twos) + place / 2) / place, tens};
}

static decimal to_decimal(double magnitude, bool single) {
  int exponent;
  const double fraction = frexp(magnitude, &exponent);
  const uint64_t mantissa = (uint64_t)(fraction * 0x1p53);
  const int zeros = __builtin_ctzll(mantissa);
  const binary value = {mantissa >> zeros, exponent - 53 + zeros,
                        single ? PM_MAX(exponent - 24, -149) : PM_MAX(exponent - 53, -1074)};
  if (value.twos >= 0 && exponent <= 63) {
    return whole_number(value);
  }
  /* Java estimates log10 with a straight line, which may put the first digit one place too high. */
  const double logarithm =
      (2 * fraction - 1.5) * 0.289529654 + 0.176091259 + (exponent - 1) * 0.301029995663981;
  return free_format(value, (int)floor(logarithm));
}

/* Writes the digits from the place of 10^high down to that of 10^low. */
static char *put_places(char *at, const char *digits, int count, int tens, int high, int low) {
  for (int place = high; place >= low; place--) {
    *at++ = place >= tens && place < tens + count ? digits[place - tens] : '0';
  }
  return at;
}

static char *put_decimal(char *at, decimal value) {
  char digits[20]; /* The lowest digit comes first. */
  int count = 0;
  for (; value.digits % 10 == 0; value.digits /= 10) {
    value.tens++;
  }
  for (; value.digits > 0; value.digits /= 10) {
    digits[count++] = (char)('0' + value.digits % 10);
  }
  const int top = value.tens + count - 1;
  const int exponent = top < -3 || top >= 7 ? top : 0;
  at = put_places(at, digits, count, value.tens, PM_MAX(top, exponent), exponent);
  *at++ = '.';
  at = put_places(at, digits, count, value.tens, exponent - 1, PM_MIN(value.tens, exponent - 1));
  if (exponent != 0) {
    const int size = exponent < 0 ? -exponent : exponent;
    *at++ = 'E';
    if (exponent < 0) {
      *at++ = '-';
    }
    for (int place = size >= 100 ? 100 : size >= 10 ? 10 : 1; place > 0; place /= 10) {
      *at++ = (char)('0' + size / place % 10);
    }
  }
  return at;
}

size_t pm_java_real_text(char *out, double value, bool single) {
  char *at = out;
  if (signbit(value) && !isnan(value)) {
    *at++ = '-';
  }
  if (value == 0 || !isfinite(value)) {
    const pm_slice word = pm_slice_of(value == 0 ? "0.0" : isnan(value) ? "NaN" : "Infinity");
    memcpy(at, word.data, word.size);
    return (size_t)(at - out) + word.size;
  }
  return (size_t)(put_decimal(at, to_decimal(fabs(value), single)) - out);
}
