/* Checks that a commit's files still fit the table, whose schema others may have changed. */
#include "engine/meta/catalog/catalog_table.h"
#include "engine/meta/history/generations.h"
#include "engine/meta/options/option_rules.h"
#include "engine/scan/statistics.h"
#include "engine/write/commit/attempt.h"

/* Whether every value of the type `before` is valid in the type `now`, and reads the same. Whoever
 * changed the column's type could check only the rows committed at that time, not ours. */
static bool holds_every_value(const paimon_type *before, const paimon_type *now) {
  if (before->nullable && !now->nullable) {
    return false;
  }
  if (before->kind != now->kind || before->field_count == 0) {
    return pm_type_keeps_values(before, now);
  }
  bool holds = true;
  for (size_t i = 0; holds && i < before->field_count; i++) {
    const size_t at =
        before->kind == PAIMON_ROW ? pm_type_find_id(now, before->fields[i].id, i) : i;
    holds = at == PM_ABSENT || holds_every_value(before->fields[i].type, now->fields[at].type);
  }
  return holds;
}

/* Fails unless files that were written under `before` are right under the later schema `now`. */
static paimon_status check_later_schema(const pm_store *store, const pm_schema *before,
                                        const pm_schema *now, paimon_error *err) {
  int64_t end;
  PM_TRY(pm_generation_end(&end, store, before, now, err));
  if (end >= 0) {
    return pm_conflict(err, "the table has been replaced since these rows were written");
  }
  const char *key = pm_layout_difference(before, now);
  if (key != NULL) {
    return pm_conflict(err, "option '%s' has changed since these rows were written", key);
  }
  for (size_t i = 0; i < before->row->field_count; i++) {
    const pm_field *field = &before->row->fields[i];
    const size_t at = pm_type_find_id(now->row, field->id, i);
    /* A bucket key of another type would hash to another bucket. */
    const bool hashed = pm_columns_position(&before->bucket_key, i) != PM_ABSENT;
    if (at != PM_ABSENT && (!holds_every_value(field->type, now->row->fields[at].type) ||
                            (hashed && !pm_type_equal(field->type, now->row->fields[at].type)))) {
      return pm_conflict(err, "the type of column '%s' has changed since these rows were written",
                         field->name);
    }
  }
  return PAIMON_OK;
}

/* A deserialized message may have been written with an earlier schema than the store's. */
static paimon_status check_copied_files(const pm_attempt *attempt, const pm_schema *latest,
                                        paimon_error *err) {
  const pm_buffer *added = &attempt->request->changes->added;
  int64_t checked = attempt->store->schema->id;
  for (size_t i = 0; i < PM_ITEM_COUNT(*added, pm_entry); i++) {
    const int64_t id = PM_ITEMS(*added, pm_entry)[i].file.schema_id;
    if (id != checked) {
      const pm_schema *before;
      PM_TRY(pm_store_schema(&before, attempt->store, id, err));
      PM_TRY(check_later_schema(attempt->store, before, latest, err));
      checked = id;
    }
  }
  return PAIMON_OK;
}

/* REPLACE TABLE commits an empty snapshot and then adds its schema. Files committed in between
 * would become part of the new table. If no schema comes for a while, we assume the REPLACE
 * failed. */
static bool is_being_replaced(const pm_attempt *attempt, const pm_schema *latest) {
  const pm_snapshot *snapshot = attempt->latest;
  return snapshot != NULL && snapshot->schema_id == latest->id &&
         pm_snapshot_begins_replace(snapshot) &&
         (snapshot->id > pm_store_snapshot_id(attempt->store) ||
          pm_replace_is_under_way(snapshot, pm_now_millis()));
}

/* Checks that the options of the `latest` schema still let us write. The options that the table was
 * opened with override them, except for any option whose stored value has changed since. */
static paimon_status check_still_writable(const pm_store *store, const pm_schema *latest,
                                          paimon_error *err) {
  pm_arena arena = {0};
  paimon_option *items = PM_NEW(&arena, paimon_option, store->overrides.count);
  PM_ALLOCATED(items);
  pm_options kept = {items, 0};
  for (size_t i = 0; i < store->overrides.count; i++) {
    const char *key = store->overrides.items[i].key;
    const char *before = pm_option(&store->latest->options, key);
    const char *now = pm_option(&latest->options, key);
    if (before == NULL || now == NULL ? before == now : strcmp(before, now) == 0) {
      items[kept.count++] = store->overrides.items[i];
    }
  }
  pm_options options;
  paimon_status status;
  PM_STEP(pm_options_override(&options, &arena, &latest->options, &kept, err));
  PM_STEP(pm_branch_check_writable(&store->branch, &options, err));

done:
  pm_arena_release(&arena);
  return status;
}

paimon_status pm_attempt_check_schema(int64_t *latest_id, const pm_attempt *attempt,
                                      paimon_error *err) {
  const pm_store *store = attempt->store;
  pm_schema *latest;
  pm_schema *own = NULL;
  PM_TRY(pm_branch_latest_schema(&latest, &store->branch, err));
  *latest_id = latest->id;
  paimon_status status = PAIMON_OK;
  if (latest->id > store->schema->id) {
    PM_STEP(check_still_writable(store, latest, err));
    PM_STEP(pm_branch_schema(&own, &store->branch, store->schema->id, err));
  }
  const pm_schema *found = own != NULL ? own : latest;
  if (found->id != store->schema->id || found->time_millis != store->schema->time_millis ||
      !pm_type_equal(found->row, store->schema->row)) {
    PM_STEP(pm_conflict(err, "the table has been made anew"));
  }
  if (is_being_replaced(attempt, latest)) {
    PM_STEP(pm_conflict(err, "the table is being replaced"));
  }
  if (own != NULL) {
    PM_STEP(check_later_schema(store, own, latest, err));
  }
  if (attempt->request->copied) {
    PM_STEP(check_copied_files(attempt, latest, err));
  }

done:
  pm_release(own);
  pm_release(latest);
  return status;
}
