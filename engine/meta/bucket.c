#include "engine/meta/bucket.h"

#include "engine/meta/binary_row.h"

paimon_status pm_bucket_function_of(pm_bucket_function *out, const pm_options *options,
                                    const paimon_type *key, paimon_error *err) {
  const pm_option_id option = PM_OPT_BUCKET_FUNCTION_TYPE;
  bool fits = true;
  if (pm_opt_is(options, option, "default")) {
    *out = PM_BUCKET_DEFAULT;
  } else if (pm_opt_is(options, option, "mod")) {
    *out = PM_BUCKET_MOD;
    fits = key->field_count == 1 &&
           (key->fields[0].type->kind == PAIMON_INT || key->fields[0].type->kind == PAIMON_BIGINT);
  } else if (pm_opt_is(options, option, "hive")) {
    *out = PM_BUCKET_HIVE;
    for (size_t i = 0; i < key->field_count; i++) {
      fits &= !pm_type_is_timestamp(key->fields[i].type);
    }
  } else {
    return pm_unsupported(err, "%s=%s is not supported", pm_opt_key(option),
                          pm_opt_text(options, option));
  }
  for (size_t i = 0; i < key->field_count; i++) {
    fits &= !pm_type_is_nested(key->fields[i].type);
  }
  return fits ? PAIMON_OK
              : pm_unsupported(err, "the %s cannot hash this bucket key", pm_opt_key(option));
}

/* The `hive` bucket function's hash: BigDecimal.hashCode without the fraction's trailing zeros. */
static uint32_t hive_decimal(pm_int128 unscaled, int32_t scale) {
  for (; scale > 0 && unscaled % 10 == 0; scale--) {
    unscaled /= 10;
  }
  const pm_uint128 magnitude = unscaled < 0 ? -(pm_uint128)unscaled : (pm_uint128)unscaled;
  uint32_t hash = 0;
  for (int shift = 96; shift >= 0; shift -= 32) {
    hash = 31 * hash + (uint32_t)(magnitude >> shift);
  }
  return 31 * (unscaled < 0 ? -hash : hash) + (uint32_t)scale;
}

static uint32_t hive_field(const paimon_type *type, const pm_value *value) {
  uint64_t bits = (uint64_t)value->integer;
  if (type->kind == PAIMON_DECIMAL) {
    return hive_decimal(value->integer, type->scale);
  }
  if (type->layout == PAIMON_LAYOUT_BYTES) {
    uint32_t hash = 0;
    for (size_t i = 0; i < value->bytes.size; i++) {
      hash = 31 * hash + (uint32_t)(int8_t)value->bytes.data[i];
    }
    return hash;
  }
  if (pm_layout_is_real(type->layout)) {
    const double real = value->real == 0 ? 0.0 : isnan(value->real) ? NAN : value->real;
    const float narrow = (float)real;
    bits = type->kind == PAIMON_FLOAT ? pm_load_le32(&narrow) : pm_load_le64(&real);
  }
  return (uint32_t)(pm_layout_width(type->layout) == 8 ? bits ^ bits >> 32 : bits);
}

int64_t pm_bucket_hash(pm_bucket_function function, const paimon_type *key, const pm_value *values,
                       pm_buffer *scratch) {
  if (function == PM_BUCKET_MOD) {
    return values[0].null ? 0 : (int64_t)values[0].integer;
  }
  if (function == PM_BUCKET_HIVE) {
    uint32_t hash = 0;
    for (size_t i = 0; i < key->field_count; i++) {
      hash = 31 * hash + (values[i].null ? 0 : hive_field(key->fields[i].type, &values[i]));
    }
    return hash & INT32_MAX;
  }
  scratch->size = 0;
  pm_row_encode(scratch, key, values);
  return scratch->failed ? 0 : pm_row_hash(pm_buffer_slice(scratch));
}
