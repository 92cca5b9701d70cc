/* A bookmark records which state of a table a copy of its rows was made from. This file makes
 * bookmarks, and finds the rows that a table has gained and lost since a bookmark. */
#include <xxhash.h>

#include "engine/meta/history/generations.h"
#include "engine/read/table.h"
#include "engine/scan/chosen_partitions.h"
#include "engine/scan/incremental.h"
#include "paimonlite/paimon_stream.h"
#include "paimonlite/sys/bookmark.h"

static uint64_t mix(uint64_t digest, const char *text) {
  return text == NULL ? digest + 1 : XXH3_64bits_withSeed(text, strlen(text), digest);
}

static uint64_t mix_options(uint64_t digest, const pm_options *options) {
  for (size_t i = 0; i < options->count; i++) {
    digest = mix(mix(digest, options->items[i].key), options->items[i].value);
  }
  return digest;
}

/* A hash, never 0, of the options and manifest names that determine a snapshot's rows. The names
 * are random, so they tell apart two snapshots that have the same id, as after a rollback. */
static int64_t digest_of(const pm_store *store, const pm_schema *schema,
                         const pm_snapshot *snapshot) {
  const uint64_t options = mix_options((uint64_t)schema->time_millis, &store->overrides);
  const uint64_t digest =
      mix(mix(mix_options(options, &schema->options), snapshot->base.name), snapshot->delta.name);
  return (int64_t)(mix(digest, snapshot->index.name) >> 1 | 1);
}

/* Whether a bookmark can describe the table: its rows must depend only on one snapshot's files. */
static bool can_be_followed(const paimon_table *table) {
  return table->view == PM_VIEW_ROWS && table->store->snapshot != NULL && table->fallback == NULL &&
         table->store->overlay == NULL && !pm_is_incremental(table->store);
}

paimon_status paimon_table_bookmark(paimon_bookmark *out, const paimon_table *table,
                                    paimon_error *err) {
  const pm_store *store = table->store;
  *out = (paimon_bookmark){.snapshot_id = paimon_table_snapshot_id(table),
                           .schema_id = store->schema->id,
                           .highest_field_id = store->schema->highest_field_id};
  if (can_be_followed(table)) {
    out->digest = digest_of(store, store->schema, store->snapshot);
  }
  if (store->listing != NULL) {
    return PAIMON_OK;
  }
  const pm_schema *first;
  const paimon_status status = pm_store_schema(&first, store, 0, err);
  out->origin = status == PAIMON_OK ? first->time_millis : 0;
  return status == PAIMON_NOT_FOUND ? PAIMON_OK : status;
}

paimon_status paimon_bookmark_shares_ids(bool *out, const paimon_bookmark *since,
                                         const paimon_table *table, paimon_error *err) {
  paimon_bookmark now;
  int64_t end = -1;
  PM_TRY(paimon_table_bookmark(&now, table, err));
  if (now.origin == since->origin) {
    PM_TRY(pm_store_generation_end(&end, table->store, since->schema_id, err));
  }
  *out = now.origin == since->origin && end < 0;
  return PAIMON_OK;
}

paimon_status paimon_table_shares_ids(bool *out, const paimon_table *earlier,
                                      const paimon_table *table, paimon_error *err) {
  const pm_store *store = table->store;
  const pm_schema *then = earlier->store->schema;
  *out = then == store->schema || table->view == PM_VIEW_METADATA ||
         pm_schemas_agree(then, store->schema);
  if (*out || then->id == store->schema->id || store->listing != NULL) {
    return PAIMON_OK;
  }
  /* If the table was dropped and created again, the id of `then` names another schema, or none. */
  const pm_schema *filed;
  const paimon_status status = pm_store_schema(&filed, store, then->id, err);
  if (status != PAIMON_OK || filed->time_millis != then->time_millis) {
    return status == PAIMON_NOT_FOUND ? PAIMON_OK : status;
  }
  int64_t end;
  PM_TRY(pm_generation_end(&end, store, then, store->schema, err));
  *out = end < 0;
  return PAIMON_OK;
}

/* Whether the same files give the same values with the schema `then` as with the current one. They
 * may not if a type has changed, or if the table aggregates records: an aggregate function may turn
 * the NULLs of a newly added column into a value. */
static bool reads_alike(const pm_store *store, const pm_schema *then) {
  const pm_schema *now = store->schema;
  return then->id == now->id || (!store->settings.combines_records && !store->in_the_past &&
                                 mix_options(0, &then->options) == mix_options(0, &now->options) &&
                                 pm_retyped_field(then->row, now->row) == NULL);
}

paimon_status paimon_table_difference(paimon_table **out, const paimon_table *table,
                                      const paimon_bookmark *since, paimon_error *err) {
  const pm_store *store = table->store;
  *out = NULL;
  /* Comparing files is not enough with data evolution, where a row is spread over several, nor with
   * scan.partitions, which may have chosen other partitions when the bookmark was made. */
  if (!can_be_followed(table) || store->settings.data_evolution || pm_chooses_partitions(store)) {
    return PAIMON_OK;
  }
  const pm_schema *schema;
  pm_snapshot *snapshot = NULL;
  paimon_status status = pm_store_schema(&schema, store, since->schema_id, err);
  if (status == PAIMON_OK) {
    status = pm_branch_snapshot(&snapshot, &store->branch, since->snapshot_id, err);
  }
  if (status != PAIMON_OK) {
    return status == PAIMON_NOT_FOUND ? PAIMON_OK : status;
  }
  int64_t end;
  status = pm_store_generation_end(&end, store, schema->id, err);
  if (status == PAIMON_OK && end < 0 && digest_of(store, schema, snapshot) == since->digest &&
      reads_alike(store, schema)) {
    status = pm_table_since(out, table, snapshot, err);
  }
  pm_release(snapshot);
  return status;
}
