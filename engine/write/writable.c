#include "engine/write/writable.h"

#include "engine/base/advice.h"
#include "engine/data/type/spatial.h"
#include "engine/meta/catalog/catalog_table.h"
#include "engine/read/table.h"
#include "engine/write/files/data_writer.h"
#include "paimonlite/paimon_write.h"

static paimon_status check_columns(const pm_schema *schema, paimon_error *err) {
  for (size_t c = 0; c < schema->row->field_count; c++) {
    const pm_field *field = &schema->row->fields[c];
    const bool in_key = pm_columns_position(&schema->primary_key, c) != PM_ABSENT;
    const bool partitions = pm_columns_position(&schema->partition, c) != PM_ABSENT;
    if (pm_type_contains(field->type, PAIMON_BLOB)) {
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

/* Whether the rows of a commit stay hidden until another program compacts the table. */
static bool others_make_rows_visible(const pm_store *store) {
  return pm_store_has_key(store) &&
         (store->settings.buckets == PM_BUCKET_POSTPONE ||
          (store->settings.deletion_vectors && pm_store_is_write_only(store)));
}

/* Refuses options with which Java does extra work at a commit that we do not do, such as expiring
 * partitions. Each is refused only on the tables where it has an effect. */
static paimon_status check_side_effects(const pm_store *store, paimon_error *err) {
  const pm_options *options = &store->options;
  const bool partitioned = store->schema->partition.count > 0;
  const bool has_time_format =
      pm_opt_given(options, PM_OPT_PARTITION_TIMESTAMP_FORMATTER) != NULL ||
      pm_opt_given(options, PM_OPT_PARTITION_TIMESTAMP_PATTERN) != NULL;
  const bool expires = partitioned &&
                       pm_opt_given(options, PM_OPT_PARTITION_EXPIRATION_TIME) != NULL &&
                       !pm_store_is_write_only(store);
  const struct {
    pm_option_id flag;
    bool matters;
  } cases[] = {{PM_OPT_PARTITION_END_INPUT_TO_DONE, partitioned},
               {PM_OPT_PARTITION_TIMESTAMP_FORMAT_STRICT, partitioned && has_time_format},
               {PM_OPT_END_INPUT_CHECK_PARTITION_EXPIRE, expires},
               {PM_OPT_VISIBILITY_CALLBACK_ENABLED, others_make_rows_visible(store)}};
  for (size_t i = 0; i < PM_COUNT(cases); i++) {
    if (cases[i].matters && !pm_opt_is_default(options, cases[i].flag)) {
      return pm_opt_refuse(options, cases[i].flag, err);
    }
  }
  if (!expires) {
    return PAIMON_OK;
  }
  int64_t interval;
  PM_TRY(pm_opt_number(&interval, options, PM_OPT_PARTITION_EXPIRATION_CHECK_INTERVAL, err));
  return interval > 0 ? PAIMON_OK
                      : pm_opt_refuse(options, PM_OPT_PARTITION_EXPIRATION_CHECK_INTERVAL, err);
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
  PM_TRY(pm_opt_check_choice(&store->options, PM_OPT_WRITE_SEQUENCE_NUMBER_INIT_MODE, err));
  PM_TRY(check_side_effects(store, err));
  PM_TRY(pm_spatial_refuse(store->schema->row, "writing", err));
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

paimon_status pm_refuse_hidden_rows(const pm_store *store, const char *action, paimon_error *err) {
  /* Hidden rows are normally made visible by the next write, so report a conflict, which invites a
   * retry. With `bucket=-2` or `write-only`, they stay hidden until someone compacts. */
  const bool by_design =
      store->settings.buckets == PM_BUCKET_POSTPONE || pm_store_is_write_only(store);
  const paimon_status status = by_design ? PAIMON_UNSUPPORTED : PAIMON_CONFLICT;
  return pm_fail(err, status,
                 "%s is refused while committed rows of '%s' are hidden until a compaction; %s%s",
                 action, store->path, by_design ? "" : "try again, or ", pm_advice()->compact);
}
