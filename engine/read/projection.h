/* The columns that a caller wants of a table, and the parts of them. */
#pragma once

#include "engine/data/type/selection.h"
#include "engine/read/table.h"

/* How it was asked for, in rising priority. These numbers are in serialized bytes. */
typedef enum pm_projection_way {
  PM_BY_POSITIONS,
  PM_BY_NAMES,
  PM_BY_IDS,
  PM_BY_SCHEMA,
  PM_PROJECTION_WAYS,
} pm_projection_way;

/* Shared (engine/base/object.h). */
typedef struct pm_projection {
  pm_object object;
  pm_arena arena;
  const paimon_table *table; /* Whose types it borrows. */
  const paimon_type *type;   /* The ROW that is read. */
  size_t *columns;           /* For each of its fields: a position, or PAIMON_ROW_LOCATOR. */
  /* Only if it was made from a request (engine/read/read_schema.h): that, and for each of the
   * table's columns its wanted parts. */
  const paimon_type *request;
  const pm_selection *const *parts;
} pm_projection;

/* A NULL `columns` stands for the first `count`. */
paimon_status pm_projection_new(pm_projection **out, const paimon_table *table,
                                const size_t *columns, size_t count, paimon_error *err);
/* Copies `request`. */
paimon_status pm_projection_of_request(pm_projection **out, const paimon_table *table,
                                       const paimon_type *request, paimon_error *err);
