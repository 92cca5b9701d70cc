/* The registry of system tables. Each is defined beside the code that fills it. */
#include "engine/read/system/system.h"

#include "engine/read/system/table_builder.h"

extern const pm_system_table pm_snapshots_table, pm_schemas_table, pm_options_table,
    pm_aggregation_fields_table, pm_tags_table, pm_branches_table, pm_consumers_table,
    pm_statistics_table, pm_manifests_table, pm_table_indexes_table, pm_partitions_table,
    pm_buckets_table, pm_files_table, pm_file_key_ranges_table;

static const pm_system_table *const tables[] = {&pm_snapshots_table,  &pm_schemas_table,
                                                &pm_options_table,    &pm_aggregation_fields_table,
                                                &pm_tags_table,       &pm_branches_table,
                                                &pm_consumers_table,  &pm_statistics_table,
                                                &pm_manifests_table,  &pm_table_indexes_table,
                                                &pm_partitions_table, &pm_buckets_table,
                                                &pm_files_table,      &pm_file_key_ranges_table};

const pm_system_table *pm_system_table_at(size_t index) {
  return index < PM_COUNT(tables) ? tables[index] : NULL;
}

paimon_status pm_system_table_fill(paimon_vector *batch, const pm_system_table *table,
                                   const pm_store *store, paimon_error *err) {
  pm_table_builder builder = {.store = store, .err = err, .batch = batch};
  const paimon_status status = table->fill(&builder);
  pm_buffer_release(&builder.text);
  pm_held_release(&builder.held);
  pm_arena_release(&builder.arena);
  return status;
}
