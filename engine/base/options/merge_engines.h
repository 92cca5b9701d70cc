/* The registry of merge engines, which are the rules for combining the records of one primary key
 * into a row. The option `merge-engine` names one.
 *
 * It is in base/ because scans and schema checks need an engine's flags, and their layers may not
 * call engine/merge/. X(id, ...) is implemented by `pm_<id>_engine`, in engine/merge/engines/. */
#pragma once

#include "engine/base/options/option_table.h"

#define PM_MERGE_ENGINES(X)                                                  \
  X(deduplicate, "deduplicate", PM_MERGE_KEEPS_LAST | PM_MERGE_TAKES_UPDATE) \
  X(partial_update, "partial-update", PM_MERGE_TAKES_UPDATE)                 \
  X(aggregation, "aggregation", 0)                                           \
  X(first_row, "first-row", PM_MERGE_KEEPS_FIRST)

/* Each flag lets other code take a shortcut. Without any, a read must merge all of a key's records,
 * and must assume that the merged row differs from every stored record. */
typedef enum pm_merge_flag {
  PM_MERGE_KEEPS_LAST = 1 << 0,   /* A key's newest record replaces all the older ones. */
  PM_MERGE_KEEPS_FIRST = 1 << 1,  /* A key's oldest record stays, and later ones are dropped. */
  PM_MERGE_TAKES_UPDATE = 1 << 2, /* UPDATE is allowed, and just writes the row's new values. */
} pm_merge_flag;

/* The row of the registry that `options` choose, or -1 if they name an unknown engine. */
int pm_merge_engine_index(const pm_options *options);
/* The pm_merge_flag bits of the engine that `options` choose, or 0 if it is unknown. */
unsigned pm_merge_engine_flags(const pm_options *options);

/* The names of all engines as one string, with spaces between them. */
#define PM_SPACE_AND_NAME(id, name, flags) " " name
#define PM_MERGE_ENGINE_NAMES (&(PM_MERGE_ENGINES(PM_SPACE_AND_NAME))[1])
