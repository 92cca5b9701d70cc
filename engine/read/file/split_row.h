/* Reads a ROW column whose fields lie in several files of the same rows, which happens under
 * `data-evolution.nested-field.enabled`.
 *
 * Each field comes from the newest file that holds it, and is NULL where the ROW is NULL in that
 * file. The ROW itself is NULL only where it is NULL in every contributing file. A file contributes
 * if it is the newest to hold some field, even a field that has been dropped since. */
#pragma once

#include "engine/data/type/selection.h"

/* The plan for one such column, which lives in an arena. Files are numbered from the newest. */
typedef struct pm_split_row {
  const paimon_type *type;
  size_t *sources; /* For each field, the file that supplies it, or PM_ABSENT. */
  /* For each file, the fields to read from it, or NULL if the file does not contribute. */
  const pm_selection **selections;
  size_t file_count;
} pm_split_row;

/* `held` has, for each file, the type under which it holds `column`, or NULL if it does not.
 * `wanted` may be NULL, for all fields. `*out` is NULL if at most one file contributes, so that the
 * column can be read like any other. Like Java, it fails if one field is spread over two files. */
paimon_status pm_split_row_plan(const pm_split_row **out, pm_arena *arena, const pm_field *column,
                                const pm_selection *wanted, const paimon_type *const *held,
                                size_t file_count, paimon_error *err);

/* Where the next rows of the column are in one file's batch. */
typedef struct pm_row_slice {
  const paimon_vector *rows;
  size_t start;
} pm_row_slice;

/* Assembles `count` rows. `slices` has one item for each file, and only contributors' are used. */
paimon_status pm_split_row_assemble(paimon_vector **out, const pm_split_row *row,
                                    const pm_row_slice *slices, size_t count, paimon_error *err);
