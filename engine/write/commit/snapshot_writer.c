/* Writes the manifests and manifest lists of a commit, and prepares the text of its snapshot
 * file. */
#include <inttypes.h>

#include "engine/meta/paths/allowed_paths.h"
#include "engine/write/commit/attempt.h"
#include "engine/write/commit/latest.h"
#include "engine/write/commit/manifest_writer.h"

typedef struct snapshot_parts {
  int64_t schema_id;
  const pm_owners *owners;
  pm_manifest_name base;
  pm_manifest_name delta;
  pm_manifest_name changelog;
  pm_manifest_name index;
  int64_t earlier_records;
  int64_t max_sequence; /* The highest sequence number, or -1 if snapshots do not record it. */
} snapshot_parts;

static paimon_status add_list(pm_buffer *metas, pm_attempt *a, pm_manifest_name name,
                              paimon_error *err) {
  pm_manifest *list;
  PM_TRY(pm_manifest_load(&list, a->store, PM_MANIFEST_LIST, name, err));
  PM_TRY(pm_hold(&a->made.held, list, err));
  return pm_buffer_push(metas, list->lines.data, list->lines.size, err);
}

/* Writes manifests for `entries`, then a list of those in `metas` and the new ones. Empties
 * `metas`. */
static paimon_status write_list(pm_manifest_name *out, pm_attempt *a, pm_buffer *metas,
                                const pm_buffer *entries, paimon_error *err) {
  PM_TRY(pm_manifests_write(metas, &a->made, a->store, PM_ITEMS(*entries, pm_entry),
                            PM_ITEM_COUNT(*entries, pm_entry), err));
  const size_t count = PM_ITEM_COUNT(*metas, pm_manifest_meta);
  if (entries == &a->delta && count > 0) {
    a->delta_manifest = PM_ITEMS(*metas, pm_manifest_meta)->file.name;
  }
  metas->size = 0;
  return pm_manifest_write(out, &a->made, a->store, PM_MANIFEST_LIST, metas->data, count, err);
}

static const pm_buffer *changelog_of(const pm_attempt *a) {
  static const pm_buffer none;
  return a->request->kind == PM_COMMIT_OVERWRITE ? &none : &a->request->changes->changelog;
}

static paimon_status write_lists(snapshot_parts *parts, pm_attempt *a, paimon_error *err) {
  pm_buffer metas = {0};
  paimon_status status;
  if (a->latest != NULL) {
    PM_STEP(add_list(&metas, a, a->latest->base, err));
    PM_STEP(add_list(&metas, a, a->latest->delta, err));
    PM_STEP(pm_manifests_merge(&metas, &a->made, a->store, err));
  }
  PM_STEP(write_list(&parts->base, a, &metas, &(pm_buffer){0}, err));
  PM_STEP(write_list(&parts->delta, a, &metas, &a->delta, err));
  if (changelog_of(a)->size > 0) {
    PM_STEP(write_list(&parts->changelog, a, &metas, changelog_of(a), err));
  }

done:
  pm_buffer_release(&metas);
  return status;
}

static const char max_sequence_key[] = "sequence.generation.max-sequence-number";

/* Takes the record count and the highest sequence number from the latest snapshot. If it does not
 * record them, they are computed from its files. */
static paimon_status carry_totals(snapshot_parts *parts, const pm_attempt *a, paimon_error *err) {
  const bool keeps_sequence =
      pm_opt_is(&a->store->options, PM_OPT_WRITE_SEQUENCE_NUMBER_INIT_MODE, "snapshot");
  const char *recorded =
      a->latest == NULL
          ? "0"
          : pm_json_string(pm_json_member(a->latest->json, "properties"), max_sequence_key);
  int64_t highest = 0;
  const bool knows_sequence = recorded != NULL && pm_parse_int64(&highest, pm_slice_of(recorded));
  parts->earlier_records = a->latest == NULL ? 0 : a->latest->total_records;
  paimon_status status = PAIMON_OK;
  if (parts->earlier_records < 0 || (keeps_sequence && !knows_sequence)) {
    pm_live live = {0};
    status = pm_live_add_snapshot(&live, a->store, a->latest, NULL, err);
    parts->earlier_records = 0;
    for (size_t i = 0; i < pm_live_count(&live); i++) {
      const pm_data_file *file = &PM_ITEMS(live.files, pm_live_file)[i].entry->file;
      parts->earlier_records += file->rows;
      highest = PM_MAX(highest, file->max_sequence);
    }
    pm_live_release(&live);
  }
  for (size_t i = 0; i < PM_ITEM_COUNT(a->delta, pm_entry); i++) {
    highest = PM_MAX(highest, PM_ITEMS(a->delta, pm_entry)[i].file.max_sequence);
  }
  parts->max_sequence = keeps_sequence ? highest : -1;
  return status;
}

static int64_t net_rows(const pm_buffer *entries) {
  int64_t rows = 0;
  for (size_t i = 0; i < PM_ITEM_COUNT(*entries, pm_entry); i++) {
    const pm_entry *entry = PM_ITEMS(*entries, pm_entry) + i;
    rows += entry->deletes ? -entry->file.rows : entry->file.rows;
  }
  return rows;
}

const char *pm_commit_kind_name(const pm_commit_request *request) {
  if (request->kind == PM_COMMIT_COMPACT) {
    return "COMPACT";
  }
  const bool only_adds = !pm_changes_touch_files(request->changes);
  return request->kind == PM_COMMIT_APPEND && only_adds ? "APPEND" : "OVERWRITE";
}

static void add_properties(pm_json *snapshot, const pm_attempt *a, const snapshot_parts *parts) {
  const bool has_owners = pm_owner_count(parts->owners) > 0;
  const bool has_old_rules =
      a->store->settings.combines_records && pm_snapshot_merges_as_java_2_0(a->latest);
  if (parts->max_sequence < 0 && !has_owners && !has_old_rules && a->strict_mark == NULL) {
    return;
  }
  pm_json *properties = pm_json_add_object(snapshot, "properties");
  pm_buffer text = {0};
  if (parts->max_sequence >= 0) {
    pm_buffer_format(&text, "%" PRId64, parts->max_sequence);
    pm_json_add_buffer(properties, max_sequence_key, &text);
  }
  if (has_owners) {
    pm_owners_print(&text, parts->owners);
    pm_json_add_buffer(properties, PM_OWNERS_PROPERTY, &text);
  }
  pm_json_add_string(properties, PM_MERGE_RULES_PROPERTY, has_old_rules ? "2.0" : NULL);
  pm_json_add_string(properties, PM_STRICT_PROPERTY, a->strict_mark);
}

static void print_snapshot(pm_attempt *a, const snapshot_parts *parts) {
  const pm_snapshot *latest = a->latest;
  pm_json *json = pm_json_new_object(&a->made.arena);
  pm_json_add_integer(json, "version", 3);
  pm_json_add_string(json, "uuid", a->uuid.text);
  pm_json_add_integer(json, "id", a->id);
  pm_json_add_integer(json, "schemaId", parts->schema_id);
  pm_json_add_string(json, "baseManifestList", parts->base.name);
  pm_json_add_integer(json, "baseManifestListSize", parts->base.size);
  pm_json_add_string(json, "deltaManifestList", parts->delta.name);
  pm_json_add_integer(json, "deltaManifestListSize", parts->delta.size);
  if (parts->changelog.name != NULL) {
    pm_json_add_string(json, "changelogManifestList", parts->changelog.name);
    pm_json_add_integer(json, "changelogManifestListSize", parts->changelog.size);
  }
  pm_json_add_string(json, "indexManifest", parts->index.name);
  pm_json_add_string(json, "commitUser", a->request->user);
  pm_json_add_string(json, "writerVersion", PM_WRITER_PREFIX PAIMON_VERSION);
  pm_json_add_integer(json, "commitIdentifier", a->request->identifier);
  pm_json_add_string(json, "commitKind", pm_commit_kind_name(a->request));
  /* Time travel does a binary search on these times, so they must not decrease. */
  pm_json_add_integer(json, "timeMillis",
                      PM_MAX(pm_now_millis(), latest != NULL ? latest->time_millis : 0));
  pm_json_add_integer(json, "totalRecordCount",
                      (int64_t)((uint64_t)parts->earlier_records + (uint64_t)net_rows(&a->delta)));
  pm_json_add_integer(json, "deltaRecordCount", net_rows(&a->delta));
  if (parts->changelog.name != NULL) {
    pm_json_add_integer(json, "changelogRecordCount", net_rows(changelog_of(a)));
  }
  if (latest != NULL && pm_json_member(latest->json, "watermark") != NULL) {
    pm_json_add_integer(json, "watermark", latest->watermark);
  }
  if (latest != NULL && latest->schema_id == parts->schema_id) {
    pm_json_add_string(json, "statistics", pm_json_string(latest->json, "statistics"));
  }
  add_properties(json, a, parts);
  pm_json_add_integer(json, "nextRowId", a->next_row_id);
  pm_json_add_string(json, "operation", a->request->operation);
  pm_json_print_indented(&a->text, json);
}

paimon_status pm_attempt_write_snapshot(pm_attempt *attempt, int64_t schema_id,
                                        const pm_owners *owners, paimon_error *err) {
  snapshot_parts parts = {.schema_id = schema_id, .owners = owners};
  const pm_branch *branch = &attempt->store->branch;
  const char *path = pm_snapshot_path(&attempt->made.arena, branch, attempt->id);
  PM_ALLOCATED(path);
  PM_TRY(pm_allowed_check(branch, branch->fs, path, err));
  PM_TRY(pm_attempt_write_indexes(&parts.index, attempt, err));
  PM_TRY(write_lists(&parts, attempt, err));
  PM_TRY(carry_totals(&parts, attempt, err));
  attempt->uuid = pm_uuid_new();
  print_snapshot(attempt, &parts);
  return pm_buffer_check(&attempt->text, err);
}
