#include "engine/read/lookup/lookup_rules.h"

#include "engine/format/registry.h"

const pm_value *pm_fixed_value(const pm_predicate *filter, size_t column) {
  const pm_leaf *leaf = pm_predicate_required(filter, column);
  return leaf != NULL && !leaf->null && leaf->interval_count == 1 && pm_leaf_is_points(leaf)
             ? &leaf->intervals[0].low
             : NULL;
}

bool pm_has_plain_key(const pm_store *store) {
  const paimon_type *key = store->schema->key_row;
  bool plain =
      pm_store_has_key(store) && !store->settings.unsorted_files && !store->settings.data_evolution;
  for (size_t i = 0; plain && i < key->field_count; i++) {
    const paimon_layout layout = key->fields[i].type->layout;
    plain = pm_layout_is_integer(layout) || layout == PAIMON_LAYOUT_BYTES;
  }
  return plain;
}

bool pm_file_keeps_keys(const pm_store *store, const pm_data_file *file) {
  const paimon_type *key = store->schema->key_row;
  const pm_format *format = pm_format_of_file(file->name);
  for (size_t i = 0; i < key->field_count; i++) {
    if (pm_format_may_change(format, key->fields[i].type)) {
      return false;
    }
  }
  return true;
}

bool pm_newest_wins(const pm_merging *merging) {
  return pm_engine_keeps_last(merging->engine) && merging->rule.fields.count == 0 &&
         !merging->read->store->settings.snapshot_ordering;
}
