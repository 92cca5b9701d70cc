/* Reads Thrift's compact protocol. Any failure sets the input's `failed` flag for good. A field of
 * another type than the one asked for is skipped, and reads as absent. */
#pragma once

#include "engine/base/bytes.h"

typedef enum pm_thrift_type {
  PM_THRIFT_TRUE = 1,
  PM_THRIFT_FALSE,
  PM_THRIFT_BYTE,
  PM_THRIFT_I16,
  PM_THRIFT_I32,
  PM_THRIFT_I64,
  PM_THRIFT_DOUBLE,
  PM_THRIFT_BINARY,
  PM_THRIFT_LIST,
  PM_THRIFT_SET,
  PM_THRIFT_MAP,
  PM_THRIFT_STRUCT,
  PM_THRIFT_UUID,
} pm_thrift_type;

typedef struct pm_thrift_field {
  uint16_t id;
  pm_thrift_type type;
} pm_thrift_field;

/* Moves to the next field of a struct, starting from a zeroed `field`. False at its end. */
static inline bool pm_thrift_next(pm_input *in, pm_thrift_field *field) {
  const uint8_t head = pm_input_byte(in);
  if (head == 0) {
    return false;
  }
  field->type = (pm_thrift_type)(head & 15);
  field->id = (uint16_t)(head >> 4 != 0 ? field->id + (head >> 4) : pm_input_zigzag(in));
  return !in->failed;
}

#define PM_THRIFT_FIELDS(in, field) \
  for (pm_thrift_field field = {0}; pm_thrift_next((in), &(field));) /* NOLINT(*-parentheses) */

void pm_thrift_skip(pm_input *in, pm_thrift_field field);

/* Whether the field is a struct, whose fields then come next. Any other field is skipped. */
static inline bool pm_thrift_struct(pm_input *in, pm_thrift_field field) {
  if (field.type != PM_THRIFT_STRUCT) {
    pm_thrift_skip(in, field);
  }
  return field.type == PM_THRIFT_STRUCT;
}

/* Reads an integer field. Returns -1 if the field has another type. */
static inline int64_t pm_thrift_integer(pm_input *in, pm_thrift_field field) {
  if (field.type >= PM_THRIFT_I16 && field.type <= PM_THRIFT_I64) {
    return pm_input_zigzag(in);
  }
  if (field.type == PM_THRIFT_BYTE) {
    return pm_input_byte(in);
  }
  pm_thrift_skip(in, field);
  return -1;
}

/* Reads an integer field. Returns -1 unless it lies between 0 and 2^31 - 1. */
static inline int32_t pm_thrift_size(pm_input *in, pm_thrift_field field) {
  const int64_t value = pm_thrift_integer(in, field);
  return value >= 0 && value <= INT32_MAX ? (int32_t)value : -1;
}

static inline bool pm_thrift_flag(pm_input *in, pm_thrift_field field) {
  pm_thrift_skip(in, field);
  return field.type == PM_THRIFT_TRUE;
}

/* Reads a string field. The result's `data` is NULL if the field has another type. */
static inline pm_slice pm_thrift_bytes(pm_input *in, pm_thrift_field field) {
  if (field.type == PM_THRIFT_BINARY) {
    return pm_input_bytes(in, pm_input_varint(in));
  }
  pm_thrift_skip(in, field);
  return (pm_slice){0};
}

/* Reads the head of a list, and returns its length, which is at most the number of bytes left. The
 * input fails if the items are not of the type `item`. */
size_t pm_thrift_list(pm_input *in, pm_thrift_field field, pm_thrift_type item);
/* Skips a union, and returns the id of the member that is set, or 0. */
unsigned pm_thrift_choice(pm_input *in);
