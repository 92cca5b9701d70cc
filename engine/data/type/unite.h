/* Finds one row type for a directory of files, whose columns may differ in number, order, letter
 * case and width. */
#pragma once

#include "engine/data/type/type.h"

/* The columns of one file. */
typedef struct pm_file_type {
  const char *path; /* For messages. */
  const paimon_type *type;
  /* A program that writes an empty file often guesses the types. So an empty file's type for a
   * column counts only if no file with rows has that column. */
  bool has_rows;
} pm_file_type;

/* Unites the ROWs of `files`. Fields are matched by name, ignoring letter case unless one file has
 * two names that differ only in case. Each keeps the position and spelling with which it is first
 * met, and gets the narrowest type that holds all its values. Integers or decimals mixed with
 * floats become DOUBLE, which may not hold every value: see pm_cast_exactly.
 *
 * Each file's `type` is replaced by the type in which to read that file, before a cast to `*out`.
 * It has the file's own names, the united fields' ids, and the united types wherever the format can
 * widen values itself. The results borrow nothing from the given types.
 *
 * `*clashes` gets an item for each column: NULL, or a message that names two files whose types
 * cannot be united. Such a column is declared as STRING, and must not be read. */
paimon_status pm_types_unite(const paimon_type **out, const char ***clashes, pm_arena *arena,
                             pm_file_type *files, size_t count, paimon_error *err);
