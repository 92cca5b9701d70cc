/* The names and columns of the system tables. */
#include "engine/read/system/system.h"

#include "engine/read/system/table_builder.h"

static paimon_status fill(paimon_vector *batch, const pm_store *store,
                          paimon_status (*list)(pm_table_builder *sheet), paimon_error *err) {
  pm_table_builder sheet = {.store = store, .err = err, .batch = batch};
  const paimon_status status = list(&sheet);
  pm_buffer_release(&sheet.text);
  pm_held_release(&sheet.held);
  pm_arena_release(&sheet.arena);
  return status;
}

#define DEFINE_FILL(name)                                                       \
  static paimon_status fill_##name(paimon_vector *batch, const pm_store *store, \
                                   paimon_error *err) {                         \
    return fill(batch, store, pm_list_##name, err);                             \
  }
DEFINE_FILL(snapshots)
DEFINE_FILL(schemas)
DEFINE_FILL(options)
DEFINE_FILL(aggregation_fields)
DEFINE_FILL(tags)
DEFINE_FILL(branches)
DEFINE_FILL(consumers)
DEFINE_FILL(statistics)
DEFINE_FILL(manifests)
DEFINE_FILL(table_indexes)
DEFINE_FILL(partitions)
DEFINE_FILL(buckets)
DEFINE_FILL(files)
DEFINE_FILL(file_key_ranges)

static const pm_system_table tables[] = {
    {"snapshots",
     "ROW<snapshot_id BIGINT NOT NULL, schema_id BIGINT NOT NULL, commit_user STRING NOT NULL, "
     "commit_identifier BIGINT NOT NULL, commit_kind STRING NOT NULL, "
     "commit_time TIMESTAMP(3) NOT NULL, base_manifest_list STRING NOT NULL, "
     "delta_manifest_list STRING NOT NULL, changelog_manifest_list STRING, "
     "total_record_count BIGINT, delta_record_count BIGINT, changelog_record_count BIGINT, "
     "watermark BIGINT, next_row_id BIGINT, operation STRING, writer_version STRING>",
     fill_snapshots, false},
    {"schemas",
     "ROW<schema_id BIGINT NOT NULL, fields STRING NOT NULL, partition_keys STRING NOT NULL, "
     "primary_keys STRING NOT NULL, options STRING NOT NULL, comment STRING, "
     "update_time TIMESTAMP(3) NOT NULL>",
     fill_schemas, true},
    {"options", "ROW<key STRING NOT NULL, value STRING NOT NULL>", fill_options, true},
    {"aggregation_fields",
     "ROW<field_name STRING NOT NULL, field_type STRING NOT NULL, function STRING, "
     "function_options STRING, comment STRING>",
     fill_aggregation_fields, false},
    {"tags",
     "ROW<tag_name STRING NOT NULL, snapshot_id BIGINT NOT NULL, schema_id BIGINT NOT NULL, "
     "commit_time TIMESTAMP(3) NOT NULL, record_count BIGINT, create_time TIMESTAMP(3), "
     "time_retained STRING>",
     fill_tags, true},
    {"branches", "ROW<branch_name STRING NOT NULL, create_time TIMESTAMP(3) NOT NULL>",
     fill_branches, true},
    {"consumers", "ROW<consumer_id STRING NOT NULL, next_snapshot_id BIGINT NOT NULL>",
     fill_consumers, true},
    {"statistics",
     "ROW<snapshot_id BIGINT NOT NULL, schema_id BIGINT NOT NULL, mergedRecordCount BIGINT, "
     "mergedRecordSize BIGINT, colstat STRING>",
     fill_statistics, false},
    {"manifests",
     "ROW<file_name STRING NOT NULL, file_size BIGINT NOT NULL, "
     "num_added_files BIGINT NOT NULL, num_deleted_files BIGINT NOT NULL, "
     "schema_id BIGINT NOT NULL, min_partition_stats STRING, max_partition_stats STRING, "
     "min_row_id BIGINT, max_row_id BIGINT>",
     fill_manifests, false},
    {"table_indexes",
     "ROW<partition STRING, bucket INT NOT NULL, index_type STRING NOT NULL, "
     "file_name STRING NOT NULL, file_size BIGINT NOT NULL, row_count BIGINT NOT NULL, "
     "dv_ranges ARRAY<ROW<f0 STRING NOT NULL, f1 INT NOT NULL, f2 INT NOT NULL, "
     "_CARDINALITY BIGINT>>, row_range_start BIGINT, row_range_end BIGINT, index_field_id INT, "
     "index_field_name STRING>",
     fill_table_indexes, false},
    {"partitions",
     "ROW<partition STRING, record_count BIGINT NOT NULL, file_size_in_bytes BIGINT NOT NULL, "
     "file_count BIGINT NOT NULL, last_update_time TIMESTAMP(3), created_at TIMESTAMP(3), "
     "created_by STRING, updated_by STRING, options STRING, total_buckets INT NOT NULL, "
     "done BOOLEAN NOT NULL, deleted_record_count BIGINT>",
     fill_partitions, false},
    {"buckets",
     "ROW<partition STRING, bucket INT NOT NULL, record_count BIGINT NOT NULL, "
     "file_size_in_bytes BIGINT NOT NULL, file_count BIGINT NOT NULL, "
     "last_update_time TIMESTAMP(3)>",
     fill_buckets, false},
    {"files",
     "ROW<partition STRING, bucket INT NOT NULL, file_path STRING NOT NULL, "
     "file_format STRING NOT NULL, schema_id BIGINT NOT NULL, level INT NOT NULL, "
     "record_count BIGINT NOT NULL, file_size_in_bytes BIGINT NOT NULL, min_key STRING, "
     "max_key STRING, null_value_counts STRING NOT NULL, min_value_stats STRING NOT NULL, "
     "max_value_stats STRING NOT NULL, min_sequence_number BIGINT, max_sequence_number BIGINT, "
     "creation_time TIMESTAMP(3), deleteRowCount BIGINT, file_source STRING, "
     "first_row_id BIGINT, write_cols ARRAY<STRING>>",
     fill_files, false},
    {"file_key_ranges",
     "ROW<partition STRING, bucket INT NOT NULL, file_path STRING NOT NULL, "
     "file_format STRING NOT NULL, schema_id BIGINT NOT NULL, level INT NOT NULL, "
     "record_count BIGINT NOT NULL, file_size_in_bytes BIGINT NOT NULL, min_key STRING, "
     "max_key STRING, first_row_id BIGINT>",
     fill_file_key_ranges, false},
};

const pm_system_table *pm_system_table_at(size_t index) {
  return index < PM_COUNT(tables) ? &tables[index] : NULL;
}
