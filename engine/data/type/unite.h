/* One type for the values of several files, whose columns may differ in number, order, letter case
 * and width. */
#pragma once

#include "engine/data/type/type.h"

/* What one file holds. */
typedef struct pm_file_type {
  const char *path; /* For messages. */
  const paimon_type *type;
  /* Programs guess the types of a file with no rows, so they count only if nothing else does. */
  bool has_rows;
} pm_file_type;

/* Unites the ROWs of `files`. Fields are matched by name, in any letter case unless one file has
 * two that differ only so. They come in the order, and with the spelling, in which they are first
 * met, and get the narrowest type that holds them all. Integers or decimals beside floats become
 * DOUBLE, which may not hold every value: see pm_cast_exactly.
 *
 * Each file's `type` becomes the one to ask of its format and then to cast to `*out`. It has the
 * file's names, the united fields' ids, and the united types wherever a format widens values
 * itself. The results borrow nothing from the given types.
 *
 * `*clashes` gets an item for each column: NULL, or a message that names two files whose types
 * cannot be united. Such a column is a STRING that must not be read. */
paimon_status pm_types_unite(const paimon_type **out, const char ***clashes, pm_arena *arena,
                             pm_file_type *files, size_t count, paimon_error *err);
