/* The system tables $partitions and $buckets. They add up the files that the manifests add, less
 * those that they delete. They count stored records, before merging and deletion vectors apply. */
#include "engine/data/text/java_string.h"
#include "engine/data/text/java_text.h"
#include "engine/meta/manifest/entry_names.h"
#include "engine/read/system/table_builder.h"
#include "engine/scan/fallback.h"

/* The sums are unsigned, so that damaged numbers wrap around instead of overflowing. */
typedef struct total {
  pm_slice partition;
  int32_t bucket; /* 0 in the total of a partition. */
  int32_t total_buckets;
  uint64_t records;
  uint64_t bytes;
  int64_t files;
  int64_t last_update;
  uint64_t deleted;
  bool deleted_unknown;
  pm_slice name;
  const pm_store *branch; /* Of a table and its fallback branch, the one that is counted. */
} total;

typedef struct counter {
  pm_table_builder *builder;
  bool by_bucket;
  const pm_store *branch;
  pm_buffer totals;
  pm_map places;
  pm_buffer key;
} counter;

static paimon_status find_total(total **out, counter *t, pm_slice partition, int32_t bucket) {
  paimon_error *err = t->builder->err;
  PM_TRY(pm_bucket_name(&t->key, partition, bucket, err));
  size_t place = pm_map_get(&t->places, pm_buffer_slice(&t->key));
  if (place == PM_ABSENT) {
    total fresh = {.partition = {NULL, partition.size}, .bucket = bucket};
    PM_ALLOCATED(fresh.partition.data =
                     pm_arena_copy(&t->builder->arena, partition.data, partition.size));
    place = PM_ITEM_COUNT(t->totals, total);
    PM_TRY(pm_buffer_push(&t->totals, &fresh, sizeof fresh, err));
    PM_TRY(pm_map_put(&t->places, pm_buffer_slice(&t->key), place, err));
  }
  *out = &PM_ITEMS(t->totals, total)[place];
  return PAIMON_OK;
}

static paimon_status count_entry(counter *t, const pm_entry *entry) {
  if (entry->bucket == PM_BUCKET_POSTPONE && !t->by_bucket) {
    return PAIMON_OK;
  }
  total *sum;
  PM_TRY(find_total(&sum, t, entry->partition, t->by_bucket ? entry->bucket : 0));
  if (sum->branch != t->branch) {
    if (sum->files > 0) {
      return PAIMON_OK;
    }
    *sum = (total){
        .partition = sum->partition, .bucket = sum->bucket, .last_update = -1, .branch = t->branch};
  }
  const int sign = entry->deletes ? -1 : 1;
  sum->records += (uint64_t)sign * (uint64_t)entry->file.rows;
  sum->bytes += (uint64_t)sign * (uint64_t)entry->file.size;
  sum->files += sign;
  sum->last_update = PM_MAX(sum->last_update, entry->file.creation_time);
  sum->total_buckets = entry->deletes ? sum->total_buckets : entry->total_buckets;
  return PAIMON_OK;
}

static paimon_status count_list(counter *t, pm_manifest_name name) {
  const pm_manifest *list;
  paimon_status status = pm_table_builder_manifest(&list, t->builder, PM_MANIFEST_LIST, name);
  for (size_t m = 0; status == PAIMON_OK && m < list->count; m++) {
    pm_manifest *manifest;
    status = pm_manifest_load(&manifest, t->branch, PM_MANIFEST_ENTRIES,
                              PM_ITEMS(list->lines, pm_manifest_meta)[m].file, t->builder->err);
    for (size_t i = 0; status == PAIMON_OK && i < manifest->count; i++) {
      status = count_entry(t, &PM_ITEMS(manifest->lines, pm_entry)[i]);
    }
    pm_release(manifest);
  }
  return status;
}

static paimon_status count_deleted(counter *t, pm_manifest_name name) {
  const pm_manifest *index;
  PM_TRY(pm_table_builder_manifest(&index, t->builder, PM_MANIFEST_INDEX, name));
  for (size_t i = 0; i < index->count; i++) {
    const pm_index_entry *entry = &PM_ITEMS(index->lines, pm_index_entry)[i];
    total *sum;
    PM_TRY(find_total(&sum, t, entry->partition, 0));
    for (size_t r = 0; r < entry->range_count; r++) {
      sum->deleted += (uint64_t)entry->ranges[r].cardinality;
      sum->deleted_unknown |= entry->ranges[r].cardinality < 0;
    }
  }
  return PAIMON_OK;
}

/* Names a partition as "day=2026-01-02/region=eu". Unlike the name of its directory, this is never
 * escaped, and ignores the option partition.legacy-name. */
static paimon_status name_partition(total *sum, pm_table_builder *builder) {
  paimon_error *err = builder->err;
  const paimon_type *row = builder->store->schema->partition_row;
  const char *fallback = pm_opt_text(&builder->store->options, PM_OPT_PARTITION_DEFAULT_NAME);
  for (size_t i = 0; i < row->field_count; i++) {
    const paimon_type *type = row->fields[i].type;
    const pm_value value = pm_table_builder_field(builder, sum->partition, i, type);
    pm_buffer_format(&builder->text, "%s%s=", i == 0 ? "" : "/", row->fields[i].name);
    if (value.null || (pm_type_is_string(type) && pm_java_is_blank(value.bytes))) {
      pm_buffer_text(&builder->text, fallback);
    } else {
      pm_java_cast_string(&builder->text, type, &value);
    }
  }
  PM_TRY(pm_buffer_check(&builder->text, err));
  sum->name.size = builder->text.size;
  PM_ALLOCATED(sum->name.data =
                   pm_arena_copy(&builder->arena, builder->text.data, builder->text.size));
  builder->text.size = 0;
  return builder->status;
}

static int compare_totals(const void *a, const void *b) {
  const total *left = a;
  const total *right = b;
  int order = pm_slice_compare(left->name, right->name);
  order = order != 0 ? order : pm_slice_compare(left->partition, right->partition);
  return order != 0 ? order : PM_ORDER(left->bucket, right->bucket);
}

static paimon_status put_total(pm_table_builder *builder, const total *sum, bool by_bucket) {
  if (by_bucket) {
    pm_cell_partition(builder, sum->partition);
    pm_cell_integer(builder, sum->bucket);
  } else {
    pm_buffer_append(&builder->text, sum->name.data, sum->name.size);
    pm_cell_text(builder);
  }
  pm_cell_integer(builder, (int64_t)sum->records);
  pm_cell_integer(builder, (int64_t)sum->bytes);
  pm_cell_integer(builder, sum->files);
  pm_cell_count(builder, sum->last_update);
  if (!by_bucket) {
    /* Only a catalog service knows the columns created_at, created_by, updated_by and options,
     * which we leave NULL, and the column done, which we leave false. */
    for (int i = 0; i < 4; i++) {
      pm_cell_null(builder);
    }
    pm_cell_integer(builder, sum->total_buckets);
    pm_cell_integer(builder, false);
    pm_cell_count(builder, sum->deleted_unknown ? -1 : (int64_t)sum->deleted);
  }
  return pm_table_builder_end_row(builder);
}

/* Counts a branch's files, except in partitions that the branch counted before it has. */
static paimon_status count_branch(counter *t, const pm_store *branch) {
  if (branch == NULL || branch->snapshot == NULL) {
    return PAIMON_OK;
  }
  t->branch = branch;
  PM_TRY(count_list(t, branch->snapshot->base));
  return count_list(t, branch->snapshot->delta);
}

static paimon_status count_partitions(counter *t) {
  const pm_store *store = t->builder->store;
  pm_store *other;
  PM_TRY(pm_fallback_open(&other, store, t->builder->err));
  PM_TRY(pm_hold(&t->builder->held, other, t->builder->err));
  const bool other_first = pm_fallback_comes_first(store);
  PM_TRY(count_branch(t, other_first ? other : store));
  PM_TRY(count_branch(t, other_first ? store : other));
  return store->settings.deletion_vectors && store->snapshot != NULL
             ? count_deleted(t, store->snapshot->index)
             : PAIMON_OK;
}

static paimon_status put_totals(counter *t) {
  PM_TRY(t->by_bucket ? count_branch(t, t->builder->store) : count_partitions(t));
  total *totals = PM_ITEMS(t->totals, total);
  const size_t count = PM_ITEM_COUNT(t->totals, total);
  for (size_t i = 0; i < count; i++) {
    /* Skip empty partitions: after REPLACE TABLE, their values may not fit the current types. */
    if (totals[i].files > 0) {
      PM_TRY(name_partition(&totals[i], t->builder));
    }
  }
  if (count > 1) {
    qsort(totals, count, sizeof *totals, compare_totals);
  }
  for (size_t i = 0; i < count; i++) {
    if (totals[i].files > 0) {
      PM_TRY(put_total(t->builder, &totals[i], t->by_bucket));
    }
  }
  return PAIMON_OK;
}

static paimon_status list_totals(pm_table_builder *builder, bool by_bucket) {
  counter t = {.builder = builder, .by_bucket = by_bucket};
  const paimon_status status = put_totals(&t);
  pm_buffer_release(&t.totals);
  pm_buffer_release(&t.key);
  pm_map_release(&t.places);
  return status;
}

static paimon_status fill_partitions(pm_table_builder *builder) {
  return list_totals(builder, false);
}

const pm_system_table pm_partitions_table = {
    "partitions",
    "ROW<partition STRING, record_count BIGINT NOT NULL, file_size_in_bytes BIGINT NOT NULL, "
    "file_count BIGINT NOT NULL, last_update_time TIMESTAMP(3), created_at TIMESTAMP(3), "
    "created_by STRING, updated_by STRING, options STRING, total_buckets INT NOT NULL, "
    "done BOOLEAN NOT NULL, deleted_record_count BIGINT>",
    fill_partitions, .needs_no_snapshot = false};

static paimon_status fill_buckets(pm_table_builder *builder) {
  return list_totals(builder, true);
}

const pm_system_table pm_buckets_table = {
    "buckets",
    "ROW<partition STRING, bucket INT NOT NULL, record_count BIGINT NOT NULL, "
    "file_size_in_bytes BIGINT NOT NULL, file_count BIGINT NOT NULL, "
    "last_update_time TIMESTAMP(3)>",
    fill_buckets, .needs_no_snapshot = false};
