/* Paimon's data types. A type never changes, and lives in the arena of whoever made it. */
#pragma once

#include "engine/base/arena.h"
#include "engine/base/buffer.h"
#include "engine/base/map.h"

typedef struct pm_field {
  const char *name;
  const paimon_type *type;
  int32_t id;                /* It is -1 for the child of a list, map or variant. */
  const char *description;   /* It may be NULL. */
  const char *default_value; /* It may be NULL. */
} pm_field;

struct paimon_type {
  paimon_kind kind;
  paimon_layout layout;
  bool nullable;
  int32_t precision; /* See paimon_type_precision. */
  int32_t scale;
  /* The children of a nested type. ARRAY and VECTOR have "element", MAP and MULTISET have "key" and
   * "value", and VARIANT has "value" and "metadata". */
  const pm_field *fields;
  size_t field_count;
  /* For GEOMETRY and GEOGRAPHY (spatial.h), the type as Paimon spells it; otherwise NULL. */
  const char *spatial;
  /* Says how a stored ROW is read once all its fields have been dropped from the table: as a ROW of
   * NULLs if this is set, and otherwise as NULL. See pm_cast_keeps_any. */
  bool outlives_fields;
};

/* The length of a type that has no limit, such as STRING and BYTES. */
#define PM_UNBOUNDED INT32_MAX

/* Nullable types that need no arena. */
extern const paimon_type pm_type_boolean, pm_type_tinyint, pm_type_smallint, pm_type_int,
    pm_type_bigint, pm_type_float, pm_type_double, pm_type_string, pm_type_bytes, pm_type_date,
    pm_type_variant;
/* A TIME that is stored as 64-bit nanoseconds. It occurs only in bare files (docs/files.md). */
extern const paimon_type pm_type_time_nanos;

/* Constructors give nullable types, and NULL when out of memory or given a NULL child. */
const paimon_type *pm_type_scalar(pm_arena *arena, paimon_kind kind, int32_t precision,
                                  int32_t scale);
const paimon_type *pm_type_array(pm_arena *arena, const paimon_type *element);
const paimon_type *pm_type_vector(pm_arena *arena, const paimon_type *element, int32_t length);
const paimon_type *pm_type_map(pm_arena *arena, const paimon_type *key, const paimon_type *value);
const paimon_type *pm_type_multiset(pm_arena *arena, const paimon_type *element);
/* The type borrows `fields`. */
const paimon_type *pm_type_row(pm_arena *arena, const pm_field *fields, size_t count);
const paimon_type *pm_type_with_nullable(pm_arena *arena, const paimon_type *type, bool nullable);
/* Copies the type and everything within it. */
const paimon_type *pm_type_copy(pm_arena *arena, const paimon_type *type);
/* The same, but sets `outlives_fields` in every ROW of the copy. */
const paimon_type *pm_type_outliving_fields(pm_arena *arena, const paimon_type *type);

/* Whether two types are the same apart from nullability; fields compare by name and id too. */
bool pm_type_equal(const paimon_type *a, const paimon_type *b);

bool pm_type_contains(const paimon_type *type, paimon_kind kind);

/* The position of a field of `row`, or PM_ABSENT. The search starts at `hint` and wraps, so that
 * looking for each of many fields in their own order takes linear time. */
size_t pm_type_find_name(const paimon_type *row, const char *name, size_t hint);
size_t pm_type_find_id(const paimon_type *row, int32_t id, size_t hint);

static inline bool pm_type_is_nested(const paimon_type *type) {
  return type->layout >= PAIMON_LAYOUT_LIST;
}

static inline bool pm_type_is_integer(const paimon_type *type) {
  return type->kind >= PAIMON_TINYINT && type->kind <= PAIMON_BIGINT;
}

static inline bool pm_type_is_number(const paimon_type *type) {
  return type->kind >= PAIMON_TINYINT && type->kind <= PAIMON_DECIMAL;
}

static inline bool pm_type_is_string(const paimon_type *type) {
  return type->kind == PAIMON_CHAR || type->kind == PAIMON_VARCHAR;
}

static inline bool pm_type_is_binary(const paimon_type *type) {
  return type->kind == PAIMON_BINARY || type->kind == PAIMON_VARBINARY;
}

static inline bool pm_type_is_temporal(const paimon_type *type) {
  return type->kind >= PAIMON_DATE && type->kind <= PAIMON_TIMESTAMP_LTZ;
}

static inline bool pm_type_is_timestamp(const paimon_type *type) {
  return type->kind == PAIMON_TIMESTAMP || type->kind == PAIMON_TIMESTAMP_LTZ;
}

/* The nanoseconds in one stored unit of a TIME or TIMESTAMP. */
static inline int64_t pm_type_unit_nanos(const paimon_type *type) {
  if (type->kind == PAIMON_TIME) {
    return type->layout == PAIMON_LAYOUT_INT64 ? 1 : 1000000;
  }
  return type->precision <= 3 ? 1000000 : type->precision <= 6 ? 1000 : 1;
}

static inline bool pm_layout_is_integer(paimon_layout layout) {
  return layout <= PAIMON_LAYOUT_INT128;
}

static inline bool pm_layout_is_real(paimon_layout layout) {
  return layout == PAIMON_LAYOUT_FLOAT || layout == PAIMON_LAYOUT_DOUBLE;
}

static inline bool pm_layout_is_fixed(paimon_layout layout) {
  return layout < PAIMON_LAYOUT_BYTES;
}

/* The bytes of one value or offset. */
static inline size_t pm_layout_width(paimon_layout layout) {
  static const uint8_t widths[] = {1, 2, 4, 8, 16, 4, 8, 4, 4, 0};
  return widths[layout];
}
