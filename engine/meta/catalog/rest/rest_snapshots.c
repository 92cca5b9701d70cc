/* The REST requests about snapshots: loading the latest, committing, branching and rolling back. */
#include <inttypes.h>

#include "engine/base/map.h"
#include "engine/meta/catalog/rest/rest_table.h"
#include "engine/meta/paths/paths.h"

static paimon_status parse_snapshot(pm_snapshot **out, const pm_json *json, paimon_error *err) {
  if (json == NULL) {
    return pm_corrupt(err, "the catalog's reply has no snapshot");
  }
  pm_buffer text = {0};
  pm_json_print(&text, json);
  const paimon_status status =
      text.failed ? pm_no_memory(err) : pm_snapshot_parse(out, pm_buffer_slice(&text), err);
  pm_buffer_release(&text);
  if (status == PAIMON_OK && ((*out)->id < 1 || (*out)->id == INT64_MAX)) {
    return pm_release_if_failed(out, pm_corrupt(err, "its id is out of range"));
  }
  return status;
}

paimon_status pm_rest_latest_snapshot(pm_snapshot **out, const pm_branch *branch,
                                      paimon_error *err) {
  pm_rest_table *table = pm_rest_table_of(branch);
  pm_arena arena = {0};
  pm_rest_call call = {.steps = {"snapshot"}};
  *out = NULL;
  paimon_status status = pm_rest_table_send(&call, &arena, branch, err);
  if (status == PAIMON_OK) {
    const pm_json *with_totals = pm_json_member(call.reply, "snapshot");
    status = parse_snapshot(out, pm_json_member(with_totals, "snapshot"), err);
  } else if (call.code == 404 && strcmp(call.resource, "SNAPSHOT") == 0) {
    status = PAIMON_OK;
  } else if (call.code == 501) {
    status = pm_branch_latest_file(out, branch, err);
  }
  if (*out != NULL && (*out)->schema_id > table->newest_schema_id) {
    table->newest_schema_id = (*out)->schema_id;
  }
  pm_arena_release(&arena);
  return pm_within(status, err, "the latest snapshot of '%s'", table->base.location);
}

/* ---- The statistics of each partition, which a commit sends to the server ---- */

typedef struct totals {
  pm_slice partition;
  int64_t rows;
  int64_t bytes;
  int64_t files;
  int64_t newest_file;
  int32_t buckets;
} totals;

static paimon_status add_up(pm_buffer *out, pm_map *positions, const pm_buffer *delta,
                            paimon_error *err) {
  for (size_t i = 0; i < PM_ITEM_COUNT(*delta, pm_entry); i++) {
    const pm_entry *entry = PM_ITEMS(*delta, pm_entry) + i;
    size_t at = pm_map_get(positions, entry->partition);
    if (at == PM_ABSENT) {
      at = PM_ITEM_COUNT(*out, totals);
      PM_TRY(pm_buffer_push(out, &(totals){.partition = entry->partition}, sizeof(totals), err));
      PM_TRY(pm_map_put(positions, entry->partition, at, err));
    }
    totals *sum = PM_ITEMS(*out, totals) + at;
    /* The sums are unsigned, since sizes from a damaged manifest could overflow. */
    const uint64_t sign = entry->deletes ? UINT64_MAX : 1;
    sum->rows = (int64_t)((uint64_t)sum->rows + sign * (uint64_t)entry->file.rows);
    sum->bytes = (int64_t)((uint64_t)sum->bytes + sign * (uint64_t)entry->file.size);
    sum->files += entry->deletes ? -1 : 1;
    sum->newest_file = PM_MAX(sum->newest_file, entry->file.creation_time);
    sum->buckets = entry->total_buckets;
  }
  return PAIMON_OK;
}

/* Adds a value that is already JSON text, and releases `text`. */
static paimon_status add_printed(pm_json *object, const char *name, pm_buffer *text,
                                 paimon_error *err) {
  const pm_json *added = cJSON_AddRawToObject(object, name, pm_buffer_string(text));
  pm_buffer_release(text);
  return added != NULL ? PAIMON_OK : pm_no_memory(err);
}

static paimon_status add_totals(pm_json *out, const pm_store *store, const totals *sum,
                                paimon_error *err) {
  const paimon_type *columns = store->schema->partition_row;
  pm_buffer value = {0};
  paimon_status status = PAIMON_OK;
  pm_json *spec = pm_json_add_object(out, "spec");
  for (size_t i = 0; i < columns->field_count; i++) {
    value.size = 0;
    PM_STEP(pm_partition_text(&value, store, sum->partition, i, err));
    /* The value may hold a NUL, which would end a cJSON string, so quote it here. */
    pm_buffer quoted = {0};
    pm_json_quote(&quoted, pm_buffer_slice(&value));
    PM_STEP(add_printed(spec, columns->fields[i].name, &quoted, err));
  }
  pm_json_add_integer(out, "recordCount", sum->rows);
  pm_json_add_integer(out, "fileSizeInBytes", sum->bytes);
  pm_json_add_integer(out, "fileCount", sum->files);
  pm_json_add_integer(out, "lastFileCreationTime", sum->newest_file);
  pm_json_add_integer(out, "totalBuckets", sum->buckets);

done:
  pm_buffer_release(&value);
  return status;
}

static paimon_status fill_commit(pm_json *body, const pm_store *store, const pm_snapshot *base,
                                 pm_slice text, const pm_buffer *delta, paimon_error *err) {
  pm_buffer snapshot = {0};
  pm_rest_add_text(body, "tableId", pm_rest_table_of(&store->branch)->id);
  pm_rest_add_text(body, "baseSnapshotUuid",
                   base == NULL ? NULL : pm_json_string(base->json, "uuid"));
  pm_buffer_append(&snapshot, text.data, text.size);
  PM_TRY(add_printed(body, "snapshot", &snapshot, err));
  pm_json *statistics = pm_json_add_array(body, "statistics");
  pm_buffer sums = {0};
  pm_map positions = {0};
  paimon_status status = add_up(&sums, &positions, delta, err);
  for (size_t i = 0; status == PAIMON_OK && i < PM_ITEM_COUNT(sums, totals); i++) {
    status =
        add_totals(pm_json_add_object(statistics, NULL), store, PM_ITEMS(sums, totals) + i, err);
  }
  pm_map_release(&positions);
  pm_buffer_release(&sums);
  return status;
}

/* ---- Committing ---- */

/* Who has committed the snapshot with the id that ours was to get. */
typedef enum holder { NOBODY, US, ANOTHER, EXPIRED, UNKNOWN } holder;

/* Asks the server whose snapshot has the id of `ours`. Snapshots are compared by the names of their
 * manifest lists, because an older server drops their UUIDs. */
static holder find_holder(const pm_branch *branch, const pm_snapshot *ours, pm_arena *arena) {
  paimon_error ignored;
  pm_snapshot *found;
  if (pm_rest_latest_snapshot(&found, branch, &ignored) != PAIMON_OK) {
    return UNKNOWN;
  }
  paimon_status status = PAIMON_OK;
  if (found != NULL && found->id > ours->id) {
    pm_release(found);
    found = NULL;
    pm_rest_call call = {.steps = {"snapshots", pm_arena_format(arena, "%" PRId64, ours->id)}};
    status =
        call.steps[1] != NULL && pm_rest_table_send(&call, arena, branch, &ignored) == PAIMON_OK
            ? parse_snapshot(&found, pm_json_member(call.reply, "snapshot"), &ignored)
            : pm_branch_snapshot(&found, branch, ours->id, &ignored);
  }
  const holder result = status == PAIMON_NOT_FOUND                         ? EXPIRED
                        : status != PAIMON_OK                              ? UNKNOWN
                        : found == NULL || found->id != ours->id           ? NOBODY
                        : strcmp(found->delta.name, ours->delta.name) == 0 ? US
                                                                           : ANOTHER;
  pm_release(found);
  return result;
}

/* Sends the commit once. Fails with PAIMON_EXISTS if the server declines it. Sets `*uncertain` if
 * the outcome is unknown, and never clears it. */
static paimon_status send_commit(bool *uncertain, const pm_branch *branch, const pm_json *body,
                                 pm_arena *arena, paimon_error *err) {
  pm_rest_call call = {
      .method = "POST", .steps = {"commit"}, .body = body, .resolves_uncertainty = true};
  const paimon_status status = pm_rest_table_send(&call, arena, branch, err);
  if (status != PAIMON_OK) {
    *uncertain = *uncertain || call.uncertain;
    return status == PAIMON_NOT_FOUND
               ? pm_fail(err, PAIMON_CONFLICT, "the table has been dropped or made anew")
               : status;
  }
  const pm_json *success = pm_json_member(call.reply, "success");
  if (!cJSON_IsBool(success)) {
    *uncertain = true;
    return pm_fail(err, PAIMON_IO,
                   "the catalog's reply to a commit does not say whether it succeeded");
  }
  return cJSON_IsTrue(success) ? PAIMON_OK
                               : pm_fail(err, PAIMON_EXISTS, "another commit came first");
}

/* Sends the commit until its outcome is known. If a request gets no answer, we ask whose snapshot
 * has our id. If nobody's, the request may still arrive, so we send it again; that is safe, as the
 * server accepts each id once. We ask after a clear refusal too, since a proxy may have sent our
 * request twice. */
static paimon_status commit_until_known(bool *uncertain, const pm_store *store,
                                        const pm_snapshot *ours, const pm_json *body,
                                        const pm_http *http, pm_arena *arena, paimon_error *err) {
  for (int64_t failures = 1;; failures++) {
    const paimon_status status = send_commit(uncertain, &store->branch, body, arena, err);
    if (status != PAIMON_OK && status != PAIMON_EXISTS && !*uncertain) {
      return status;
    }
    const holder found = status == PAIMON_OK ? US : find_holder(&store->branch, ours, arena);
    if (found == NOBODY && !*uncertain) {
      /* If the id is taken by a snapshot file that the server does not know, retrying is futile. */
      PM_TRY(pm_branch_check_in_step(&store->branch, err));
    }
    if (found == US || found == ANOTHER || (found != UNKNOWN && !*uncertain)) {
      *uncertain = false;
      return found == US ? PAIMON_OK : pm_fail(err, PAIMON_EXISTS, "another commit came first");
    }
    paimon_error ignored;
    if (found == EXPIRED || (status != PAIMON_IO && status != PAIMON_EXISTS) ||
        failures > http->retries || pm_http_back_off(http, failures, &ignored) != PAIMON_OK) {
      *uncertain = true;
      return pm_within(err->status = PAIMON_IO, err,
                       "snapshot %" PRId64 " may or may not have been published", ours->id);
    }
  }
}

paimon_status pm_rest_commit(bool *uncertain, const pm_store *store, const pm_snapshot *base,
                             pm_slice text, const pm_buffer *delta, paimon_error *err) {
  pm_storage_settings *settings = pm_storage_settings_of(store->context->storage);
  pm_arena arena = {0};
  pm_json *body = pm_json_new_object(&arena);
  pm_snapshot *ours = NULL;
  paimon_status status;
  *uncertain = false;
  PM_STEP(pm_snapshot_parse(&ours, text, err));
  PM_STEP(fill_commit(body, store, base, text, delta, err));
  status = commit_until_known(uncertain, store, ours, body, &settings->http, &arena, err);

done:
  pm_release(ours);
  pm_release(settings);
  pm_arena_release(&arena);
  return status;
}

/* ---- Branches and rollback ---- */

/* Sends a request whose reply is not needed, and releases `arena`. */
static paimon_status send_change(pm_rest_call call, pm_arena *arena, const pm_branch *branch,
                                 paimon_error *err) {
  const paimon_status status = pm_rest_table_send(&call, arena, branch, err);
  pm_arena_release(arena);
  return status;
}

paimon_status pm_rest_create_branch(const pm_branch *from, const char *name, const char *tag,
                                    paimon_error *err) {
  pm_arena arena = {0};
  pm_json *body = pm_json_new_object(&arena);
  pm_json_add_string(body, "branch", name);
  pm_rest_add_text(body, "fromTag", tag);
  return send_change((pm_rest_call){.method = "POST", .steps = {"branches"}, .body = body}, &arena,
                     from, err);
}

paimon_status pm_rest_delete_branch(const pm_branch *from, const char *name, paimon_error *err) {
  PM_TRY(pm_catalog_check_name("branch", name, err));
  return send_change((pm_rest_call){.method = "DELETE", .steps = {"branches", name}},
                     &(pm_arena){0}, from, err);
}

paimon_status pm_rest_rollback(const pm_branch *branch, int64_t id, const char *tag,
                               paimon_error *err) {
  pm_arena arena = {0};
  pm_json *body = pm_json_new_object(&arena);
  pm_json *instant = pm_json_add_object(body, "instant");
  pm_json_add_string(instant, "type", tag != NULL ? "tag" : "snapshot");
  if (tag != NULL) {
    pm_json_add_string(instant, "tagName", tag);
  } else {
    pm_json_add_integer(instant, "snapshotId", id);
  }
  return send_change((pm_rest_call){.method = "POST", .steps = {"rollback"}, .body = body}, &arena,
                     branch, err);
}
