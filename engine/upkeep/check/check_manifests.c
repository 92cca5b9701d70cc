/* Checks that manifests are readable, and that no scan would wrongly skip one. */
#include "engine/meta/binary_row.h"
#include "engine/meta/history/generations.h"
#include "engine/scan/statistics.h"
#include "engine/upkeep/check/check.h"

/* Tells whether a scan for the entry's partition, bucket and level would read its manifest. */
static paimon_status is_reachable(bool *out, const pm_schema *schema, const pm_manifest_meta *meta,
                                  const pm_entry *entry, paimon_error *err) {
  const int32_t level = entry->file.level;
  *out = (!meta->has_buckets ||
          (entry->bucket >= meta->min_bucket && entry->bucket <= meta->max_bucket)) &&
         (meta->max_level < 0 || (level >= meta->min_level && level <= meta->max_level));
  pm_arena arena = {0};
  paimon_status status = PAIMON_OK;
  for (size_t i = 0; *out && i < schema->partition.count; i++) {
    const paimon_type *type = schema->partition_row->fields[i].type;
    const pm_predicate *point;
    pm_value value;
    if (pm_row_get(&value, entry->partition, i, type) &&
        (value.null || !pm_layout_is_real(type->layout) || !isnan(value.real))) {
      PM_STEP(pm_check_point(&point, &arena, schema, schema->partition.items[i], value, err));
      *out = pm_manifest_may_match(schema, meta, point);
    }
  }

done:
  pm_arena_release(&arena);
  return status;
}

static paimon_status check_manifest(pm_check *check, const pm_manifest_meta *meta,
                                    paimon_error *err) {
  pm_manifest *manifest;
  PM_TRY(pm_upkeep_step(&check->how, NULL, 0, 0, err));
  PM_TRY(pm_manifest_load(&manifest, check->uncached, PM_MANIFEST_ENTRIES, meta->file, err));
  bool reachable = true;
  paimon_status status = PAIMON_OK;
  for (size_t i = 0; status == PAIMON_OK && reachable && i < manifest->count; i++) {
    const pm_entry *entry = PM_ITEMS(manifest->lines, pm_entry) + i;
    bool comparable;
    status = pm_store_same_partition_types(&comparable, check->store, entry->file.schema_id, err);
    if (status == PAIMON_OK && comparable) {
      status = is_reachable(&reachable, check->store->schema, meta, entry, err);
    }
  }
  if (!reachable) {
    pm_check_fault(check, "wrong_statistics", meta->file.name,
                   "the manifest has a partition, bucket or level outside its bounds");
  }
  pm_release(manifest);
  return status;
}

paimon_status pm_check_manifests(pm_check *check, pm_manifest_name list_name, paimon_error *err) {
  pm_manifest *list;
  paimon_status status = pm_manifest_load(&list, check->uncached, PM_MANIFEST_LIST, list_name, err);
  if (status != PAIMON_OK) {
    return pm_check_absorb(check, list_name.name, status, err);
  }
  for (size_t i = 0; status == PAIMON_OK && i < list->count; i++) {
    const pm_manifest_meta *meta = PM_ITEMS(list->lines, pm_manifest_meta) + i;
    status = pm_check_absorb(check, meta->file.name, check_manifest(check, meta, err), err);
  }
  pm_release(list);
  return status;
}
