/* Which tables we can write. */
#include "engine/meta/catalog/managed.h"
#include "engine/paimon_write.h"
#include "engine/read/table.h"
#include "engine/write/commit.h"
#include "engine/write/data_writer.h"

static bool holds_blob(const paimon_type *type) {
  bool found = type->kind == PAIMON_BLOB;
  for (size_t i = 0; i < type->field_count; i++) {
    found = found || holds_blob(type->fields[i].type);
  }
  return found;
}

static paimon_status check_columns(const pm_schema *schema, paimon_error *err) {
  for (size_t c = 0; c < schema->row->field_count; c++) {
    const pm_field *field = &schema->row->fields[c];
    const bool in_key = pm_columns_position(&schema->primary_key, c) != PM_ABSENT;
    const bool partitions = pm_columns_position(&schema->partition, c) != PM_ABSENT;
    if (holds_blob(field->type)) {
      return pm_unsupported(err, "writing blobs is not supported (column '%s')", field->name);
    }
    if (partitions && !in_key && schema->primary_key.count > 0) {
      return pm_unsupported(err,
                            "cross-partition upsert is not supported (the primary key lacks the "
                            "partition column '%s')",
                            field->name);
    }
    if ((in_key || partitions) && pm_type_is_nested(field->type)) {
      return pm_unsupported(err, "the nested column '%s' is not supported in a key", field->name);
    }
  }
  return PAIMON_OK;
}

static paimon_status check_store(const pm_store *store, paimon_error *err) {
  const int32_t buckets = store->settings.buckets;
  if (store->listing != NULL) {
    return pm_unsupported(err, "bare files are read-only");
  }
  if (store->in_the_past) {
    return pm_invalid(err, "the past is read-only");
  }
  PM_TRY(pm_branch_check_writable(&store->branch, &store->options, err));
  PM_TRY(check_columns(store->schema, err));
  if (buckets == 0 || buckets < (pm_store_has_key(store) ? PM_BUCKET_POSTPONE : -1) ||
      (store->schema->primary_key.count > 0 && !pm_store_has_key(store))) {
    return pm_unsupported(err, "bucket=%d is not supported with these keys", buckets);
  }
  return pm_data_writer_check(store, err);
}

paimon_status pm_store_check_writable(const pm_store *store, paimon_error *err) {
  return pm_within(check_store(store, err), err, "cannot write to '%s'", store->path);
}

paimon_status paimon_table_check_writable(const paimon_table *table, paimon_error *err) {
  if (table->view != PM_VIEW_ROWS) {
    return pm_invalid(err, "a system table of '%s' is read-only", table->store->path);
  }
  return pm_store_check_writable(table->store, err);
}
