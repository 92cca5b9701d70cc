/* Finds which columns and fields of its schema a data file holds.
 *
 * A manifest lists a file's columns in `_WRITE_COLS`. With `data-evolution.nested-field.enabled`,
 * an item may also be a path such as `address.city`, and the file then holds only the listed fields
 * of that ROW. */
#pragma once

#include "engine/meta/manifest/manifest.h"

/* Whether a ROW's fields may be in different files: the option above is on in the store, or in the
 * `schema` that a file was written with. */
bool pm_store_splits_rows(const pm_store *store, const pm_schema *schema);

/* A ROW of the columns and fields of `schema` that `file` holds, in the schema's order. It may
 * borrow from the schema. A listed name that the schema lacks is an error. */
paimon_status pm_written_row(const paimon_type **out, pm_arena *arena, const pm_schema *schema,
                             const pm_data_file *file, paimon_error *err);
