#include "engine/write/commit/partition_set.h"

#include "engine/meta/binary_row.h"

paimon_status pm_partitions_add(pm_partitions *partitions, pm_slice partition, paimon_error *err) {
  if (pm_map_get(&partitions->numbers, partition) != PM_ABSENT) {
    return PAIMON_OK;
  }
  PM_TRY(pm_buffer_push(&partitions->list, &partition, sizeof partition, err));
  return pm_map_put(&partitions->numbers, partition, partitions->numbers.count, err);
}

void pm_partitions_release(pm_partitions *partitions) {
  pm_map_release(&partitions->numbers);
  pm_buffer_release(&partitions->list);
}

typedef struct chooser {
  const paimon_type *row;
  const pm_partitions *partitions;
} chooser;

/* Whether a manifest with these partition statistics may have entries for the partition. */
static bool may_hold(const pm_stats *stats, const paimon_type *row, pm_slice partition) {
  for (size_t c = 0; c < row->field_count; c++) {
    const paimon_type *type = row->fields[c].type;
    pm_value value;
    pm_value low;
    pm_value high;
    if (!pm_layout_is_real(type->layout) && pm_row_get(&value, partition, c, type) &&
        pm_row_get(&low, stats->min, c, type) && pm_row_get(&high, stats->max, c, type) &&
        !value.null && !low.null && !high.null &&
        (pm_value_compare(type->layout, &value, &low) < 0 ||
         pm_value_compare(type->layout, &value, &high) > 0)) {
      return false;
    }
  }
  return true;
}

static paimon_status choose_manifest(bool *wanted, const pm_manifest_meta *meta, void *context,
                                     paimon_error *err) {
  const chooser *c = context;
  (void)err;
  *wanted = false;
  for (size_t i = 0; !*wanted && i < c->partitions->numbers.count; i++) {
    *wanted = may_hold(&meta->partition_stats, c->row, PM_ITEMS(c->partitions->list, pm_slice)[i]);
  }
  return PAIMON_OK;
}

static paimon_status choose_entry(bool *wanted, const pm_entry *entry, void *context,
                                  paimon_error *err) {
  const chooser *c = context;
  (void)err;
  *wanted = c->row->field_count == 0 ||
            pm_map_get(&c->partitions->numbers, entry->partition) != PM_ABSENT;
  return PAIMON_OK;
}

paimon_status pm_live_add_partitions(pm_live *live, const pm_store *store,
                                     const pm_snapshot *snapshot, const pm_partitions *partitions,
                                     paimon_error *err) {
  chooser c = {store->schema->partition_row, partitions};
  return pm_live_add_snapshot(live, store, snapshot,
                              &(pm_live_filter){choose_manifest, choose_entry, &c, NULL}, err);
}
