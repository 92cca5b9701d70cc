/* The schema of a Mosaic file. Columns are sorted by name, and divided evenly into ranges called
 * buckets, each stored together. In this folder a "column" is a position in that sorted order. */
#pragma once

#include "engine/data/type/type.h"

#define PM_MOSAIC_MAX_NAME_BYTES 65535

/* The numbers that stand for types in a file. */
typedef enum pm_mosaic_tag {
  PM_MOSAIC_BOOLEAN,
  PM_MOSAIC_TINYINT,
  PM_MOSAIC_SMALLINT,
  PM_MOSAIC_INT,
  PM_MOSAIC_BIGINT,
  PM_MOSAIC_FLOAT,
  PM_MOSAIC_DOUBLE,
  PM_MOSAIC_DATE,
  PM_MOSAIC_CHAR,
  PM_MOSAIC_VARCHAR,
  PM_MOSAIC_STRING,
  PM_MOSAIC_BINARY,
  PM_MOSAIC_VARBINARY,
  PM_MOSAIC_BYTES,
  PM_MOSAIC_DECIMAL,
  PM_MOSAIC_TIME,
  PM_MOSAIC_TIMESTAMP,
  PM_MOSAIC_TIMESTAMP_LTZ,
  PM_MOSAIC_ARRAY,
  PM_MOSAIC_MAP,
  PM_MOSAIC_TAG_COUNT,
} pm_mosaic_tag;

/* A Paimon type, with the extra details that a Mosaic file records. An ARRAY or MAP takes one page
 * (see bucket.h) for its lengths, and `descendants` more, one for each type nested in it. */
typedef struct pm_mosaic_type {
  const paimon_type *type;
  /* The time zone of a TIMESTAMP_LTZ, or the Arrow field name of a MAP's entries. */
  const char *label;
  const char *child_names[2];
  const struct pm_mosaic_type *children[2];
  size_t descendants;
} pm_mosaic_type;

/* Nanosecond timestamps are 8 bytes of milliseconds and 4 of nanoseconds. */
#define PM_MOSAIC_NANOS_WIDTH 12

/* The size of one stored value, or 0 if each value is preceded by its length. */
static inline size_t pm_mosaic_width(const paimon_type *type) {
  if (type->layout == PAIMON_LAYOUT_INT128) {
    return type->kind == PAIMON_DECIMAL ? 0 : PM_MOSAIC_NANOS_WIDTH;
  }
  return type->layout == PAIMON_LAYOUT_BYTES ? 0 : pm_layout_width(type->layout);
}

typedef struct pm_mosaic_column {
  const pm_mosaic_type *type;
  uint32_t name;               /* The offset of its name in `names`. */
  uint32_t descendants_before; /* The sum of `descendants` over all earlier columns. */
} pm_mosaic_column;

/* A zeroed schema can be released. */
typedef struct pm_mosaic_schema {
  pm_arena arena;
  pm_buffer names; /* The column names, each followed by a NUL. */
  size_t column_count;
  size_t bucket_count;       /* From 1 to the column count. */
  pm_mosaic_column *columns; /* A last, extra item has the totals of names and descendants. */
  uint32_t *original;        /* The columns in the order in which the writer was given them. */
} pm_mosaic_schema;

static inline const char *pm_mosaic_name(const pm_mosaic_schema *schema, size_t column) {
  return (const char *)schema->names.data + schema->columns[column].name;
}

static inline pm_slice pm_mosaic_name_slice(const pm_mosaic_schema *schema, size_t column) {
  const pm_mosaic_column *at = &schema->columns[column];
  return (pm_slice){schema->names.data + at[0].name, at[1].name - at[0].name - 1};
}

static inline size_t pm_mosaic_bucket_of(const pm_mosaic_schema *schema, size_t column) {
  return column * schema->bucket_count / schema->column_count;
}

/* The first column of a bucket. For the bucket after the last, it gives the column count. */
static inline size_t pm_mosaic_bucket_start(const pm_mosaic_schema *schema, size_t bucket) {
  return (bucket * schema->column_count + schema->bucket_count - 1) / schema->bucket_count;
}

/* A bucket has a page for each of its columns, followed by a page for each type nested in them,
 * depth first. This gives the first nested page of `column`. If `column` is one past the bucket's
 * last, it gives the bucket's page count. */
static inline size_t pm_mosaic_child_page(const pm_mosaic_schema *schema, size_t bucket,
                                          size_t column) {
  const size_t start = pm_mosaic_bucket_start(schema, bucket);
  return pm_mosaic_bucket_start(schema, bucket + 1) - start +
         schema->columns[column].descendants_before - schema->columns[start].descendants_before;
}

/* The column of that name, or PM_ABSENT. */
size_t pm_mosaic_find(const pm_mosaic_schema *schema, const char *name);

/* The next two functions fill a zeroed schema, which the caller releases even after a failure. */

/* Parses an uncompressed schema block. */
paimon_status pm_mosaic_schema_parse(pm_mosaic_schema *out, pm_slice block, paimon_error *err);
/* Makes the schema for `row`, whose types it borrows, and refuses types that Mosaic lacks. `arrow`
 * is NULL, or the same row in Arrow's form, which supplies time zones and nested fields' names. */
paimon_status pm_mosaic_schema_make(pm_mosaic_schema *out, const paimon_type *row,
                                    const struct ArrowSchema *arrow, size_t bucket_count,
                                    paimon_error *err);

/* Appends an uncompressed schema block. With `pairs`, ASCII names are byte-pair encoded. */
paimon_status pm_mosaic_schema_write(pm_buffer *out, const pm_mosaic_schema *schema, bool pairs,
                                     paimon_error *err);

void pm_mosaic_schema_release(pm_mosaic_schema *schema);
