/* A schema is one version of a table's columns, keys and options, read from schema/schema-N. */
#pragma once

#include "engine/base/object.h"
#include "engine/base/options/option_table.h"
#include "engine/data/type/type.h"

/* Positions among a schema's columns. */
typedef struct pm_columns {
  const size_t *items;
  size_t count;
} pm_columns;

/* Reference-counted (engine/base/object.h). */
typedef struct pm_schema {
  pm_object object;
  pm_arena arena;
  int64_t id;
  const paimon_type *row;
  int32_t highest_field_id;
  pm_columns partition;
  pm_columns primary_key;
  /* The primary key without the partition columns. Files are sorted by it. */
  pm_columns key;
  pm_columns bucket_key; /* Hashed to choose a bucket: the option `bucket-key`, or else `key`. */
  const paimon_type *partition_row;
  const paimon_type *key_row;
  /* The columns in a data file whose manifest entry does not list them. NULL `items` means all. */
  pm_names usual_columns;
  pm_options options;  /* With the old defaults filled in if the file has an old format version. */
  const char *comment; /* Or NULL. */
  int64_t time_millis;
  /* Only for bare files (bare/bare_files.h): for each column, how its types conflict, or NULL. */
  const char **clashes;
} pm_schema;

/* An empty schema, for the caller to fill from its arena. */
paimon_status pm_schema_new(pm_schema **out, paimon_error *err);
paimon_status pm_schema_parse(pm_schema **out, pm_slice text, paimon_error *err);

/* Finds `names` in `row`; an unknown one is PAIMON_NOT_FOUND. */
paimon_status pm_columns_find(pm_columns *out, pm_arena *arena, const paimon_type *row,
                              const pm_names *names, paimon_error *err);
/* Like pm_columns_find, for the comma-separated names of an option. An absent one gives none. */
paimon_status pm_columns_of_option(pm_columns *out, pm_arena *arena, const paimon_type *row,
                                   paimon_option option, paimon_error *err);
size_t pm_columns_position(const pm_columns *columns, size_t column);
/* A ROW of some of the fields of `row`; NULL when out of memory. */
const paimon_type *pm_columns_type(pm_arena *arena, const paimon_type *row,
                                   const pm_columns *columns);

/* The kind of a record, as `_VALUE_KIND` stores it. */
enum { PM_INSERT, PM_UPDATE_BEFORE, PM_UPDATE_AFTER, PM_DELETE };

static inline bool pm_kind_retracts(int kind) {
  return (kind & 1) != 0;
}
