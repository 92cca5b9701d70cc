#include "engine/format/parquet/convert.h"

#include "engine/base/limits.h"

static bool is_plain_integer(const pq_node *leaf) {
  return (leaf->physical == PQ_INT32 || leaf->physical == PQ_INT64) &&
         (leaf->logical == PQ_UNANNOTATED || leaf->logical == PQ_INTEGER ||
          leaf->logical >= PQ_OTHER_LOGICAL);
}

static bool is_binary(const pq_node *leaf) {
  return leaf->physical == PQ_BYTE_ARRAY || leaf->physical == PQ_FIXED_BYTES;
}

static bool is_half(const pq_node *leaf) {
  return leaf->logical == PQ_FLOAT16 && leaf->physical == PQ_FIXED_BYTES && leaf->width == 2;
}

/* The number of fractional digits that a TIME or TIMESTAMP has in memory. */
static int fraction_digits(const paimon_type *type) {
  const int64_t nanos = pm_type_unit_nanos(type);
  return nanos == 1 ? 9 : nanos == 1000 ? 6 : 3;
}

/* Whether `leaf` can be read as `type`. Sets the power of ten by which to multiply its values. */
static bool is_readable_as(int *exponent, const pq_node *leaf, const paimon_type *type) {
  const bool is_integer = leaf->physical == PQ_INT32 || leaf->physical == PQ_INT64;
  switch (type->kind) {
    case PAIMON_BOOLEAN:
      return leaf->physical == PQ_BOOLEAN;
    case PAIMON_TINYINT:
    case PAIMON_SMALLINT:
    case PAIMON_INT:
    case PAIMON_BIGINT:
    case PAIMON_DECIMAL: {
      const bool is_decimal = leaf->logical == PQ_DECIMAL && (is_integer || is_binary(leaf));
      *exponent = type->scale - (is_decimal ? PM_MAX(leaf->scale, 0) : 0);
      return (is_decimal || is_plain_integer(leaf)) && *exponent >= 0 && *exponent <= 38;
    }
    case PAIMON_FLOAT:
    case PAIMON_DOUBLE:
      return leaf->physical == PQ_FLOAT || leaf->physical == PQ_DOUBLE || is_half(leaf);
    case PAIMON_DATE:
      return leaf->physical == PQ_INT32 && (leaf->logical == PQ_DATE || is_plain_integer(leaf));
    case PAIMON_TIME:
    case PAIMON_TIMESTAMP:
    case PAIMON_TIMESTAMP_LTZ:
      if (leaf->physical == PQ_INT96) {
        *exponent = fraction_digits(type) - 9;
        return type->kind != PAIMON_TIME;
      }
      if (is_plain_integer(leaf)) {
        return leaf->width == (int32_t)pm_layout_width(type->layout);
      }
      *exponent = fraction_digits(type) - 3 * (int)leaf->unit;
      return is_integer && leaf->unit >= PQ_MILLIS && leaf->unit <= PQ_NANOS &&
             leaf->logical == (type->kind == PAIMON_TIME ? PQ_TIME : PQ_TIMESTAMP);
    default:
      return type->layout == PAIMON_LAYOUT_BYTES && is_binary(leaf) &&
             leaf->logical != PQ_DECIMAL && leaf->logical != PQ_FLOAT16;
  }
}

paimon_status pm_pq_conversion(pq_conversion *out, const pq_node *leaf, const paimon_type *type,
                               paimon_error *err) {
  *out = (pq_conversion){.node = leaf, .layout = type->layout};
  if (!is_readable_as(&out->exponent, leaf, type)) {
    return pm_corrupt(err, "'%.*s' is stored as another kind of value than its type says",
                      PQ_NAME(leaf));
  }
  return PAIMON_OK;
}

bool pm_pq_is_identity(const pq_conversion *conversion) {
  const pq_node *leaf = conversion->node;
  return conversion->exponent == 0 && !leaf->is_unsigned && !is_binary(leaf) &&
         (size_t)leaf->width == pm_layout_width(conversion->layout);
}

static double load_half(const uint8_t *from) {
  const unsigned bits = pm_load_le16(from);
  const int exponent = (int)(bits >> 10 & 31);
  const unsigned fraction = bits & 1023;
  const double size = exponent == 0   ? ldexp(fraction, -24)
                      : exponent < 31 ? ldexp(fraction + 1024, exponent - 25)
                      : fraction == 0 ? INFINITY
                                      : NAN;
  return bits >> 15 ? -size : size;
}

static double load_real(const pq_node *leaf, const uint8_t *from) {
  if (leaf->physical == PQ_DOUBLE) {
    double value;
    memcpy(&value, from, sizeof value);
    return value;
  }
  if (leaf->physical == PQ_FLOAT) {
    float value;
    memcpy(&value, from, sizeof value);
    return value;
  }
  return load_half(from);
}

static bool load_integer(pm_int128 *out, const pq_node *leaf, pm_slice plain) {
  switch (leaf->physical) {
    case PQ_BOOLEAN:
      *out = plain.data[0] != 0;
      return true;
    case PQ_INT32: {
      const uint32_t bits = pm_load_le32(plain.data);
      *out = leaf->is_unsigned ? (pm_int128)bits : (pm_int128)(int32_t)bits;
      return true;
    }
    case PQ_INT64: {
      const uint64_t bits = pm_load_le64(plain.data);
      *out = leaf->is_unsigned ? (pm_int128)bits : (pm_int128)(int64_t)bits;
      return true;
    }
    case PQ_INT96: {
      /* INT96's nanoseconds are signed: before 1970, Java rounds the day up and counts back. */
      const pm_int128 day =
          (pm_int128)(int32_t)pm_load_le32(plain.data + 8) - PQ_JULIAN_DAY_OF_1970;
      *out = day * PQ_NANOS_PER_DAY + (int64_t)pm_load_le64(plain.data);
      return true;
    }
    default:
      return pm_load_be_signed(out, plain);
  }
}

static bool rescale(pm_int128 *value, int exponent) {
  if (exponent < 0) {
    *value = pm_floor_divide(*value, exponent == -3 ? 1000 : 1000000);
  }
  for (; exponent > 0; exponent--) {
    if (*value > PM_INT128_MAX / 10 || *value < PM_INT128_MIN / 10) {
      return false;
    }
    *value *= 10;
  }
  return true;
}

bool pm_pq_convert_one(pm_value *out, const pq_conversion *conversion, pm_slice plain) {
  const pq_node *leaf = conversion->node;
  *out = (pm_value){0};
  if (conversion->layout == PAIMON_LAYOUT_BYTES) {
    out->bytes = plain;
    return true;
  }
  if (leaf->width != 0 && plain.size != (size_t)leaf->width) {
    return false;
  }
  if (pm_layout_is_real(conversion->layout)) {
    const double value = load_real(leaf, plain.data);
    out->real = conversion->layout == PAIMON_LAYOUT_FLOAT ? (float)value : value;
    return true;
  }
  const pm_int128 max = pm_layout_max(conversion->layout);
  return load_integer(&out->integer, leaf, plain) && rescale(&out->integer, conversion->exponent) &&
         out->integer <= max && out->integer >= ~max;
}

/* Converts a value into row `row`, for which `to` has room. Returns false if it does not fit. */
static bool store(paimon_vector *to, size_t row, const pq_conversion *conversion, pm_slice plain) {
  pm_value value;
  const bool fits = pm_pq_convert_one(&value, conversion, plain);
  if (to->layout == PAIMON_LAYOUT_FLOAT) {
    PM_VALUES(to, float)[row] = (float)value.real;
  } else {
    /* Copy 16 bytes for any width. The excess lands in rows not yet written, or in padding. */
    memcpy((uint8_t *)to->values + row * pm_layout_width(to->layout), &value, sizeof(pm_int128));
  }
  return fits;
}

#define RESIZE(type)                                            \
  for (size_t i = 0; i < count; i++) {                          \
    const int32_t value = (int32_t)pm_load_le32(plain + 4 * i); \
    ((type *)to)[i] = (type)value;                              \
    lost |= (int32_t)(type)value ^ value;                       \
  }

static bool resize_int32(void *restrict to, paimon_layout layout, const uint8_t *restrict plain,
                         size_t count) {
  int32_t lost = 0;
  if (layout == PAIMON_LAYOUT_INT8) {
    RESIZE(int8_t)
  } else if (layout == PAIMON_LAYOUT_INT16) {
    RESIZE(int16_t)
  } else {
    RESIZE(int64_t)
  }
  return lost == 0;
}

static paimon_status finish(paimon_vector **out, const pq_conversion *conversion, size_t count,
                            bool fits, paimon_error *err) {
  (*out)->length = count;
  if (fits) {
    return PAIMON_OK;
  }
  pm_release(*out);
  *out = NULL;
  return pm_corrupt(err, "a value of '%.*s' does not fit its type", PQ_NAME(conversion->node));
}

static paimon_status copy_fixed_bytes(paimon_vector **out, const uint8_t *plain, size_t width,
                                      size_t count, paimon_error *err) {
  _Static_assert(PM_MAX_BLOCK_BYTES <= INT32_MAX, "a page's offsets must fit");
  paimon_vector *vector = *out;
  for (size_t i = 0; i <= count; i++) {
    PM_VALUES(vector, int32_t)[i] = (int32_t)(i * width);
  }
  vector->length = count;
  pm_buffer_append(&vector->bytes, plain, count * width);
  return pm_release_if_failed(out, pm_buffer_check(&vector->bytes, err));
}

paimon_status pm_pq_convert_fixed(paimon_vector **out, const pq_conversion *conversion,
                                  const uint8_t *plain, size_t count, paimon_error *err) {
  const pq_node *leaf = conversion->node;
  const size_t width = (size_t)leaf->width;
  PM_TRY(pm_vector_new(out, conversion->layout, 0, count, err));
  if (conversion->layout == PAIMON_LAYOUT_BYTES) {
    return copy_fixed_bytes(out, plain, width, count, err);
  }
  bool fits = true;
  if (pm_pq_is_identity(conversion)) {
    pm_copy((*out)->values, plain, count * width);
  } else if (leaf->physical == PQ_INT32 && !leaf->is_unsigned && conversion->exponent == 0 &&
             conversion->layout != PAIMON_LAYOUT_INT128) {
    fits = resize_int32((*out)->values, conversion->layout, plain, count);
  } else {
    for (size_t i = 0; i < count; i++) {
      fits &= store(*out, i, conversion, (pm_slice){plain + i * width, width});
    }
  }
  return finish(out, conversion, count, fits, err);
}

paimon_status pm_pq_convert_bytes(paimon_vector **out, const pq_conversion *conversion,
                                  const paimon_vector *bytes, paimon_error *err) {
  if (conversion->layout == PAIMON_LAYOUT_BYTES) {
    *out = pm_retain(bytes);
    return PAIMON_OK;
  }
  PM_TRY(pm_vector_new(out, conversion->layout, 0, bytes->length, err));
  bool fits = true;
  for (size_t i = 0; i < bytes->length; i++) {
    fits &= store(*out, i, conversion, pm_vector_bytes(bytes, i));
  }
  return finish(out, conversion, bytes->length, fits, err);
}
