/* The aggregate functions sum and product. An integer that outgrows its type is an error, or wraps
 * around if the column's option says so. A decimal that outgrows its type becomes NULL. */
#include "engine/data/text/decimal.h"
#include "engine/merge/aggregate/aggregate.h"

typedef struct arithmetic {
  const paimon_type *type;
  bool product;
  bool fail_on_overflow;
  pm_int128 largest; /* The type's largest value. For a decimal it is unscaled. */
  pm_int128 one;     /* The unscaled value of a decimal 1. */
} arithmetic;

/* Divides the 256-bit `a * b` by `divisor`. False if the quotient needs more than 127 bits. */
static bool wide_divide(pm_uint128 *quotient, pm_uint128 *remainder, pm_uint128 a, pm_uint128 b,
                        pm_uint128 divisor) {
  *quotient = *remainder = 0;
  for (int bit = 127; bit >= 0; bit--) {
    *quotient *= 2;
    *remainder *= 2;
    if (*remainder >= divisor) {
      *remainder -= divisor;
      ++*quotient;
    }
    if ((b >> bit) & 1) {
      *remainder += a % divisor;
      const bool carry = *remainder >= divisor;
      *remainder -= carry ? divisor : 0;
      if (__builtin_add_overflow(*quotient, a / divisor + carry, quotient)) {
        return false;
      }
    }
    if (*quotient > PM_INT128_MAX) {
      return false;
    }
  }
  return true;
}

/* Computes `a * b / divisor`, with halves rounded away from zero. Gives NULL beyond `largest`. */
static pm_value scale_by(pm_int128 a, pm_int128 b, pm_int128 divisor, pm_int128 largest) {
  const pm_uint128 by = pm_magnitude(divisor);
  pm_uint128 quotient;
  pm_uint128 remainder;
  if (!__builtin_mul_overflow(pm_magnitude(a), pm_magnitude(b), &quotient)) {
    remainder = quotient % by;
    quotient /= by;
  } else if (!wide_divide(&quotient, &remainder, pm_magnitude(a), pm_magnitude(b), by)) {
    return PM_NULL_VALUE;
  }
  quotient += remainder >= by - remainder;
  if (quotient > (pm_uint128)largest) {
    return PM_NULL_VALUE;
  }
  const bool negative = ((a < 0) != (b < 0)) != (divisor < 0);
  return (pm_value){.integer = negative ? -(pm_int128)quotient : (pm_int128)quotient};
}

/* Whether `a / b` has finitely many decimal digits. */
static bool terminates(pm_int128 a, pm_int128 b) {
  pm_uint128 rest = pm_magnitude(b);
  while (rest % 2 == 0) {
    rest /= 2;
  }
  while (rest % 5 == 0) {
    rest /= 5;
  }
  return pm_magnitude(a) % rest == 0;
}

static paimon_status apply_decimal(pm_value *total, const arithmetic *math, pm_int128 value,
                                   bool undo, paimon_error *err) {
  if (math->product && undo) {
    if (!terminates(total->integer, value)) {
      return pm_invalid(err, "retracting from a product gives a decimal with endless digits");
    }
    *total = scale_by(total->integer, math->one, value, math->largest);
  } else if (math->product) {
    *total = scale_by(total->integer, value, math->one, math->largest);
  } else {
    pm_int128 sum;
    const bool wrapped = undo ? __builtin_sub_overflow(total->integer, value, &sum)
                              : __builtin_add_overflow(total->integer, value, &sum);
    /* Up to 18 digits, Java lets a decimal sum exceed its precision as long as it fits 64 bits. */
    const bool fits = math->type->layout == PAIMON_LAYOUT_INT64
                          ? sum == (int64_t)sum
                          : pm_magnitude(sum) <= (pm_uint128)math->largest;
    *total = fits && !wrapped ? (pm_value){.integer = sum} : PM_NULL_VALUE;
  }
  return PAIMON_OK;
}

/* FLOAT is computed in doubles too: rounding after each operation gives the same result. */
static double apply_real(const arithmetic *math, double total, double value, bool undo) {
  if (math->product) {
    total = undo ? total / value : total * value;
  } else {
    total = undo ? total - value : total + value;
  }
  return math->type->kind == PAIMON_FLOAT ? (float)total : total;
}

static inline paimon_status apply(pm_value *total, const arithmetic *math, pm_value value,
                                  bool undo, paimon_error *err) {
  const bool real = pm_layout_is_real(math->type->layout);
  if (value.null || (total->null && undo && math->product)) {
    return PAIMON_OK;
  }
  if (total->null && !undo) {
    *total = value;
    return PAIMON_OK;
  }
  if (total->null) {
    *total = real ? (pm_value){.real = -0.0} : (pm_value){.integer = 0};
  }
  if (real) {
    total->real = apply_real(math, total->real, value.real, undo);
    return PAIMON_OK;
  }
  if (math->product && undo && value.integer == 0) {
    return pm_invalid(err, "retracting 0 from a product divides by zero");
  }
  if (math->type->kind == PAIMON_DECIMAL) {
    return apply_decimal(total, math, value.integer, undo, err);
  }
  if (math->product) {
    total->integer = undo ? total->integer / value.integer : total->integer * value.integer;
  } else {
    total->integer += undo ? -value.integer : value.integer;
  }
  if (total->integer <= math->largest && total->integer >= ~math->largest) {
    return PAIMON_OK;
  }
  if (math->fail_on_overflow) {
    const char *function = math->product ? "product" : "sum";
    return pm_invalid(err,
                      "the %s overflows its type; to have it wrap around, as in Java 2.1, open the "
                      "table with 'fields.COLUMN.%s.fail-on-overflow'=false",
                      function, function);
  }
  /* Keep the type's low bits, and extend its sign bit. */
  const pm_int128 sign_bit = math->largest + 1;
  total->integer = (total->integer & math->largest) - (total->integer & sign_bit);
  return PAIMON_OK;
}

paimon_status pm_fold_numbers(paimon_vector **out, const pm_fold *fold, paimon_error *err) {
  const paimon_type *type = fold->aggregate->field->type;
  arithmetic math = {.type = type,
                     .product = fold->aggregate->function == PM_PRODUCT,
                     .fail_on_overflow = fold->aggregate->fail_on_overflow};
  if (type->kind == PAIMON_DECIMAL) {
    math.largest = pm_powers_of_ten[type->precision] - 1;
    math.one = pm_powers_of_ten[type->scale];
  } else {
    math.largest = pm_layout_max(type->layout);
  }
  PM_TRY(pm_vector_of_type(out, type, fold->group_count, err));
  for (size_t g = 0; g < fold->group_count; g++) {
    pm_value total = PM_NULL_VALUE;
    for (size_t row = fold->group_starts[g]; row < fold->group_starts[g + 1]; row++) {
      const pm_value value = pm_vector_get(fold->column, row);
      const int action = pm_step_action(fold->steps[row]);
      if (fold->steps[row] & PM_SEED) {
        total = value;
      }
      if (action != PM_SKIP) {
        PM_TRY(apply(&total, &math, value, action == PM_RETRACT, err));
      }
    }
    PM_TRY(pm_vector_append(*out, total, err));
  }
  return PAIMON_OK;
}
