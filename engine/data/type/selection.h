/* The wanted parts of a nested value. A selection never changes, and lives in an arena. A NULL one
 * stands for the whole value.
 *
 * Streams always carry whole types, so that merging and casting need not know of selections. A file
 * may leave NULL, or leave out of a map or variant, what is not wanted; pm_select then takes the
 * wanted parts from the rows that come out. */
#pragma once

#include "engine/data/variant/variant_get.h"

typedef enum pm_selection_kind {
  PM_SELECT_FIELDS,  /* Some fields of a ROW. */
  PM_SELECT_ITEMS,   /* Every item of an ARRAY or MAP, but only parts of each. */
  PM_SELECT_ENTRIES, /* The entries of a MAP that have one of `keys`, in their order. */
  PM_SELECT_VALUES,  /* A ROW of the values of `keys`. */
  PM_SELECT_PATHS,   /* A ROW of the values at `paths` in a VARIANT. */
} pm_selection_kind;

typedef struct pm_selection {
  pm_selection_kind kind;
  const paimon_type *type; /* Of the result. */
  /* For each field of the whole type, the parts of it, if it is wanted at all. */
  const struct pm_selection *const *parts;
  size_t count; /* Of whichever of these the kind has. */
  const size_t *fields;
  const pm_slice *keys;
  const pm_variant_path *paths;
} pm_selection;

/* The wanted parts of each row of `whole`. */
paimon_status pm_select(paimon_vector **out, const paimon_vector *whole,
                        const pm_selection *selection, paimon_error *err);

/* Given a selection in the type `now`, takes from `*written`, an earlier form of that type, the
 * fields that need not be read; casting what is left to `now` makes them NULL. `*selection` becomes
 * one whose `parts` go with the new `*written`, and is no longer fit for pm_select. */
paimon_status pm_selection_narrow(const paimon_type **written, const pm_selection **selection,
                                  pm_arena *arena, const paimon_type *now, paimon_error *err);
