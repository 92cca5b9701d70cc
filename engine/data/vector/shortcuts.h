/* Fast paths with which paimon_builder (vector_builder.c) appends numbers, dates and ASCII text to
 * a vector. Each pm_store_ function returns false, having appended nothing, if the vector is full
 * or the value needs more checking or converting. The builder then takes its general path. */
#pragma once

#include "engine/data/text/calendar.h"
#include "engine/data/text/number.h"
#include "engine/data/vector/vector.h"

typedef struct pm_shortcuts {
  const paimon_type *type;
  /* `most` is the largest whole number that the type holds, and `unit` is the stored form of 1: for
   * DECIMAL(5, 2), 999 and 100. Only integers and 64-bit decimals have them. Other types get -1 and
   * 0, which make the range checks below fail. */
  int64_t most;
  int64_t unit;
} pm_shortcuts;

static inline void pm_shortcuts_init(pm_shortcuts *out, const paimon_type *type) {
  *out = (pm_shortcuts){type, -1, 0};
  if (type->kind >= PAIMON_TINYINT && type->kind <= PAIMON_BIGINT) {
    out->most = (int64_t)pm_layout_max(type->layout);
    out->unit = 1;
  } else if (type->kind == PAIMON_DECIMAL && type->layout == PAIMON_LAYOUT_INT64) {
    out->most = (int64_t)pm_powers_of_ten[type->precision - type->scale] - 1;
    out->unit = (int64_t)pm_powers_of_ten[type->scale];
  }
}

/* Appends a fixed-width value. It always writes 8 bytes, lowest first. For a narrower value, the
 * extra bytes land harmlessly in later, unused rows or in the spare bytes (PM_PADDING). */
static inline bool pm_store_word(paimon_vector *vector, int64_t word) {
  if (vector->length == vector->capacity) {
    return false;
  }
  pm_store_le64((uint8_t *)vector->values + vector->length++ * pm_layout_width(vector->layout),
                (uint64_t)word);
  return true;
}

static inline bool pm_store_integer(paimon_vector *vector, const pm_shortcuts *to, int64_t number) {
  return number <= to->most && number >= -to->most && pm_store_word(vector, number * to->unit);
}

static inline bool pm_store_real(paimon_vector *vector, const pm_shortcuts *to, double number) {
  int64_t word;
  if (to->type->kind == PAIMON_DOUBLE) {
    return pm_store_word(vector, (int64_t)pm_load_le64(&number));
  }
  return to->unit > 1 && pm_short_decimal_of(&word, number, to->unit) &&
         llabs(word) < (to->most + 1) * to->unit && pm_store_word(vector, word);
}

/* Takes only text of the exact form YYYY-MM-DD. */
static inline bool pm_store_date(paimon_vector *vector, pm_slice text) {
  if (text.size != 10) {
    return false;
  }
  /* XOR with "0000-00-" and "00" turns each digit into its value and each dash into 0. Adding 0x76
   * then sets a byte's top bit if it is above 9, and adding 0x7F if it is above 0. */
  const uint64_t head = pm_load_le64(text.data) ^ UINT64_C(0x2D30302D30303030);
  const uint64_t tail = pm_load_le16(text.data + 8) ^ 0x3030U;
  if (((head | (head + UINT64_C(0x7F76767F76767676))) & UINT64_C(0x8080808080808080)) != 0 ||
      ((tail | (tail + 0x7676)) & 0x8080) != 0) {
    return false;
  }
  const uint64_t pairs = head * 10 + (head >> 8);
  const pm_date date = {(uint8_t)pairs * 100 + (uint8_t)(pairs >> 16), (uint8_t)(pairs >> 40),
                        (uint8_t)(tail * 10 + (tail >> 8))};
  return date.month >= 1 && date.month <= 12 && date.day >= 1 &&
         (date.day <= 28 || date.day <= pm_days_in_month(date.year, date.month)) &&
         pm_store_word(vector, pm_days_of_date(date));
}

/* Copies text. Returns the OR of the words copied, in which a byte's top bit reveals non-ASCII. */
static inline uint64_t pm_copy_text(uint8_t *to, pm_slice text) {
  uint64_t bits = 0;
  if (text.size >= 8) {
    for (size_t at = 0; at < text.size - 8; at += 8) {
      bits |= pm_load_le64(text.data + at);
      memcpy(to + at, text.data + at, 8);
    }
    memcpy(to + text.size - 8, text.data + text.size - 8, 8);
    return bits | pm_load_le64(text.data + text.size - 8);
  }
  if (text.size >= 4) {
    memcpy(to, text.data, 4);
    memcpy(to + text.size - 4, text.data + text.size - 4, 4);
    return pm_load_le32(text.data) | pm_load_le32(text.data + text.size - 4);
  }
  if (text.size > 0) {
    bits |= to[0] = text.data[0];
    bits |= to[text.size / 2] = text.data[text.size / 2];
    bits |= to[text.size - 1] = text.data[text.size - 1];
  }
  return bits;
}

static inline bool pm_store_ascii(paimon_vector *vector, const pm_shortcuts *to, pm_slice text) {
  pm_buffer *bytes = &vector->bytes;
  if (vector->length == vector->capacity || bytes->capacity > INT32_MAX || bytes->failed ||
      text.size >= bytes->capacity - bytes->size || text.size > (size_t)to->type->precision ||
      (pm_copy_text(bytes->data + bytes->size, text) & UINT64_C(0x8080808080808080)) != 0) {
    return false;
  }
  bytes->size += text.size;
  PM_VALUES(vector, int32_t)[++vector->length] = (int32_t)bytes->size;
  return true;
}
