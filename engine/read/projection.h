/* The columns that a caller wants to read from a table, and which parts of the nested ones. */
#pragma once

#include "engine/data/type/selection.h"
#include "engine/read/table.h"

/* The ways to give a projection. A builder holds one for each, and uses the one that is set and
 * comes last in this list. Serialized builders store these numbers. */
typedef enum pm_projection_way {
  PM_BY_POSITIONS,
  PM_BY_NAMES,
  PM_BY_IDS,
  PM_BY_SCHEMA,
  PM_PROJECTION_WAYS,
} pm_projection_way;

/* Reference-counted (engine/base/object.h). */
typedef struct pm_projection {
  pm_object object;
  pm_arena arena;
  const paimon_table *table; /* Retained, since `type` borrows from it. */
  const paimon_type *type;   /* The ROW that is read. */
  size_t *columns;           /* For each field: a column of the table, or PAIMON_ROW_LOCATOR. */
  /* Both are NULL unless the projection came from an Arrow schema (engine/read/read_schema.h).
   * `parts` then says which nested fields are wanted of each of the table's columns. */
  const paimon_type *request;
  const pm_selection *const *parts;
} pm_projection;

/* If `columns` is NULL, it takes the first `count` columns. */
paimon_status pm_projection_new(pm_projection **out, const paimon_table *table,
                                const size_t *columns, size_t count, paimon_error *err);
/* Copies `request`. */
paimon_status pm_projection_of_request(pm_projection **out, const paimon_table *table,
                                       const paimon_type *request, paimon_error *err);
