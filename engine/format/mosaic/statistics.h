/* Collects the NULL count and the bounds of chosen columns in each Mosaic row group. */
#pragma once

#include "engine/data/vector/vector.h"
#include "engine/format/mosaic/schema.h"

/* A zeroed collector can be released. */
typedef struct pm_mosaic_collector {
  struct pm_mosaic_tracker *trackers; /* One for each chosen column, in ascending order. */
  size_t count;
} pm_mosaic_collector;

/* Refuses a name that is not a column's, and a column whose type has no statistics. */
paimon_status pm_mosaic_collector_init(pm_mosaic_collector *collector, pm_mosaic_schema *schema,
                                       const char *const *names, size_t name_count,
                                       paimon_error *err);
/* Adds a batch. `columns` has a vector for every column of the file, sorted by name. */
paimon_status pm_mosaic_collector_add(pm_mosaic_collector *collector,
                                      const paimon_vector *const *columns, paimon_error *err);
/* Appends a row group's statistics to the file's index, and resets them for the next group. */
paimon_status pm_mosaic_collector_write(pm_buffer *out, pm_mosaic_collector *collector,
                                        paimon_error *err);
void pm_mosaic_collector_release(pm_mosaic_collector *collector);
