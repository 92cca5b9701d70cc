/* A selection says which parts of a nested value a read wants. It lives in an arena and never
 * changes. A NULL selection stands for the whole value.
 *
 * Batches keep the column's full type until the end of a read, so merging and casting need not know
 * about selections. A file's reader may give NULL for an unwanted field, or leave unwanted entries
 * out of a map or a variant. pm_select then takes the wanted parts from the final rows. */
#pragma once

#include "engine/data/variant/variant_get.h"

typedef enum pm_selection_kind {
  PM_SELECT_FIELDS,  /* Some fields of a ROW. */
  PM_SELECT_ITEMS,   /* Every item of an ARRAY or MAP, but only parts of each. */
  PM_SELECT_ENTRIES, /* The entries of a MAP whose keys are in `keys`, in that order. */
  PM_SELECT_VALUES,  /* A ROW with a field for the value of each of `keys` in a MAP. */
  PM_SELECT_PATHS,   /* A ROW of the values at `paths` in a VARIANT. */
} pm_selection_kind;

typedef struct pm_selection {
  pm_selection_kind kind;
  const paimon_type *type; /* The type of the result. */
  /* For each field of the whole type, the selection within that field. */
  const struct pm_selection *const *parts;
  size_t count; /* The length of `fields`, `keys` or `paths`, whichever this kind uses. */
  const size_t *fields;
  const pm_slice *keys;
  const pm_variant_path *paths;
} pm_selection;

paimon_status pm_select(paimon_vector **out, const paimon_vector *whole,
                        const pm_selection *selection, paimon_error *err);

/* Works out which fields of a file must be read. `*selection` applies to the table's current type
 * `now`, and `*written` is the older form of that type in the file. This removes the unwanted
 * fields from `*written`; a cast to `now` will make them NULL. `*selection` is replaced by one
 * whose `parts` match the new `*written`. That one is for the file's reader, not for pm_select. */
paimon_status pm_selection_narrow(const paimon_type **written, const pm_selection **selection,
                                  pm_arena *arena, const paimon_type *now, paimon_error *err);
