#include "engine/write/commit.h"

#include <inttypes.h>
#include <time.h>

#include "engine/base/forks.h"
#include "engine/base/unique.h"
#include "engine/meta/catalog/managed.h"
#include "engine/meta/confine.h"
#include "engine/write/attempt.h"
#include "engine/write/manifest_merge.h"
#include "engine/write/manifest_writer.h"

/* Every lost race is another's progress, so there is no reason to give up early. */
enum { DEFAULT_RETRIES = 1000, LONGEST_WAIT_MILLIS = 64 };

struct pm_staged {
  pm_commit_request request;
  pm_uuid user;
  pm_attempt attempt;
  pm_uuid uuid;
  pm_buffer text; /* The snapshot; empty if there is nothing to publish. */
  bool keep_files;
  unsigned fork_depth;
};

/* What a snapshot says beyond the attempt's own members. */
typedef struct snapshot_parts {
  int64_t schema_id;
  pm_manifest_name base;
  pm_manifest_name delta;
  pm_manifest_name changelog;
  pm_manifest_name index;
  int64_t earlier_records;
  int64_t max_sequence; /* -1 unless the table keeps it in snapshots. */
} snapshot_parts;

static void end_attempt(pm_staged *s) {
  pm_attempt *a = &s->attempt;
  if (!s->keep_files) {
    pm_changes_discard(&a->made, s->request.store);
  }
  for (size_t i = 0; i < pm_attempt_bucket_count(a); i++) {
    pm_changed_bucket *b = PM_ITEMS(a->buckets, pm_changed_bucket) + i;
    pm_buffer_release(&b->staying);
    pm_buffer_release(&b->added);
    pm_buffer_release(&b->hashes);
    pm_buffer_release(&b->touched);
  }
  pm_buffer_release(&a->buckets);
  pm_buffer_release(&a->delta);
  pm_buffer_release(&a->scratch);
  pm_map_release(&a->copied_names);
  pm_map_release(&a->bucket_numbers);
  pm_live_release(&a->live);
  pm_partitions_release(&a->partitions);
  pm_changes_release(&a->made);
  pm_changes_release(&a->superseded);
  pm_release(a->latest);
  *a = (pm_attempt){0};
  pm_buffer_release(&s->text);
}

static paimon_status add_list(pm_buffer *metas, pm_attempt *a, pm_manifest_name name,
                              paimon_error *err) {
  pm_manifest *list;
  PM_TRY(pm_manifest_load(&list, a->store, PM_MANIFEST_LIST, name, err));
  PM_TRY(pm_hold(&a->made.held, list, err));
  pm_buffer_append(metas, list->lines.data, list->lines.size);
  return pm_buffer_check(metas, err);
}

/* A list of the manifests in `metas`, and of new ones for `entries`. Empties `metas`. */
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

/* Takes the running totals from the latest snapshot, or from its files if it lacks them. */
static paimon_status carry_totals(snapshot_parts *parts, const pm_attempt *a, paimon_error *err) {
  const bool keeps_sequence =
      pm_option_is(&a->store->options, "write.sequence-number-init-mode", "scan", "snapshot");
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

static void print_number(pm_buffer *out, const char *name, int64_t number) {
  pm_buffer_format(out, ",\n  \"%s\" : %" PRId64, name, number);
}

static void print_text(pm_buffer *out, const char *name, const char *text) {
  if (text != NULL) {
    pm_buffer_format(out, ",\n  \"%s\" : ", name);
    pm_json_quote(out, pm_slice_of(text));
  }
}

static const char *kind_name(const pm_commit_request *request) {
  if (request->kind == PM_COMMIT_COMPACT) {
    return "COMPACT";
  }
  const bool only_adds = request->changes->removed.size + request->changes->masked.size == 0;
  return request->kind == PM_COMMIT_APPEND && only_adds ? "APPEND" : "OVERWRITE";
}

static void print_snapshot(pm_buffer *out, const pm_staged *s, const snapshot_parts *parts) {
  const pm_attempt *a = &s->attempt;
  const pm_snapshot *latest = a->latest;
  pm_buffer_text(out, "{\n  \"version\" : 3");
  print_text(out, "uuid", s->uuid.text);
  print_number(out, "id", a->id);
  print_number(out, "schemaId", parts->schema_id);
  print_text(out, "baseManifestList", parts->base.name);
  print_number(out, "baseManifestListSize", parts->base.size);
  print_text(out, "deltaManifestList", parts->delta.name);
  print_number(out, "deltaManifestListSize", parts->delta.size);
  if (parts->changelog.name != NULL) {
    print_text(out, "changelogManifestList", parts->changelog.name);
    print_number(out, "changelogManifestListSize", parts->changelog.size);
  }
  print_text(out, "indexManifest", parts->index.name);
  print_text(out, "commitUser", s->request.user);
  print_number(out, "commitIdentifier", s->request.identifier);
  print_text(out, "commitKind", kind_name(&s->request));
  /* Travel by time bisects, so time must not run backwards. */
  print_number(out, "timeMillis",
               PM_MAX(pm_now_millis(), latest != NULL ? latest->time_millis : 0));
  print_number(out, "totalRecordCount",
               (int64_t)((uint64_t)parts->earlier_records + (uint64_t)net_rows(&a->delta)));
  print_number(out, "deltaRecordCount", net_rows(&a->delta));
  if (parts->changelog.name != NULL) {
    print_number(out, "changelogRecordCount", net_rows(changelog_of(a)));
  }
  if (latest != NULL && pm_json_member(latest->json, "watermark") != NULL) {
    print_number(out, "watermark", latest->watermark);
  }
  if (latest != NULL && latest->schema_id == parts->schema_id) {
    print_text(out, "statistics", pm_json_string(latest->json, "statistics"));
  }
  if (parts->max_sequence >= 0) {
    pm_buffer_format(out, ",\n  \"properties\" : {\n    \"%s\" : \"%" PRId64 "\"\n  }",
                     max_sequence_key, parts->max_sequence);
  }
  print_number(out, "nextRowId", a->next_row_id);
  pm_buffer_text(out, "\n}");
}

static paimon_status begin_attempt(pm_staged *s, paimon_error *err) {
  pm_attempt *a = &s->attempt;
  pm_snapshot *latest;
  a->request = &s->request;
  a->store = s->request.store;
  PM_TRY(pm_branch_latest_snapshot(&latest, &a->store->branch, err));
  a->latest = latest;
  a->id = latest == NULL ? 1 : latest->id + 1;
  if (latest != NULL) {
    PM_TRY(pm_json_integer(&a->next_row_id, latest->json, "nextRowId", false, err));
  }
  if (a->next_row_id < 0 || a->next_row_id > INT64_MAX / 4) {
    return pm_corrupt(err, "the latest snapshot has no valid nextRowId");
  }
  return PAIMON_OK;
}

static paimon_status stage(pm_staged *s, paimon_error *err) {
  pm_attempt *a = &s->attempt;
  snapshot_parts parts = {0};
  end_attempt(s);
  if (pm_changes_are_empty(s->request.changes) && s->request.kind != PM_COMMIT_OVERWRITE) {
    return PAIMON_OK;
  }
  PM_TRY(begin_attempt(s, err));
  PM_TRY(pm_attempt_check_schema(&parts.schema_id, a, err));
  PM_TRY(pm_attempt_survey(a, err));
  if (pm_changes_are_empty(s->request.changes) && a->delta.size == 0) {
    return PAIMON_OK;
  }
  PM_TRY(pm_attempt_add_files(a, err));
  PM_TRY(pm_attempt_write_indexes(&parts.index, a, err));
  PM_TRY(write_lists(&parts, a, err));
  PM_TRY(carry_totals(&parts, a, err));
  s->uuid = pm_uuid_new();
  print_snapshot(&s->text, s, &parts);
  return pm_buffer_check(&s->text, err);
}

static paimon_status name_table(paimon_status status, const pm_store *store, paimon_error *err) {
  return pm_within(status, err, "cannot commit to '%s'", store->path);
}

paimon_status pm_commit_stage(pm_staged **out, const pm_commit_request *request,
                              paimon_error *err) {
  pm_staged *s = *out = calloc(1, sizeof *s);
  PM_ALLOCATED(s);
  s->request = *request;
  s->fork_depth = pm_fork_depth();
  if (request->user == NULL) {
    s->user = pm_uuid_new();
    s->request.user = s->user.text;
  }
  const paimon_status status = stage(s, err);
  if (status != PAIMON_OK) {
    pm_staged_free(s);
    *out = NULL;
  }
  return name_table(status, request->store, err);
}

void pm_staged_free(pm_staged *staged) {
  if (staged != NULL) {
    end_attempt(staged);
    free(staged);
  }
}

/* PAIMON_EXISTS if the attempt no longer builds on the latest snapshot. That one may also be gone:
 * then the next id may be free only because it has expired too. */
static paimon_status check_still_latest(pm_attempt *a, paimon_error *err) {
  const pm_fs *fs = a->store->branch.fs;
  const char *next = pm_attempt_snapshot_path(a, a->id);
  const char *base = pm_attempt_snapshot_path(a, a->id - 1);
  pm_path_info next_info;
  pm_path_info base_info = {.kind = PM_PATH_FILE};
  PM_ALLOCATED(next);
  PM_ALLOCATED(base);
  PM_TRY(fs->stat(&next_info, fs, next, err));
  if (a->latest != NULL) {
    PM_TRY(fs->stat(&base_info, fs, base, err));
  } else {
    pm_ids ids;
    PM_TRY(pm_branch_ids(&ids, &a->made.arena, &a->store->branch, "snapshot", err));
    base_info.kind = ids.count == 0 ? PM_PATH_FILE : PM_PATH_ABSENT;
  }
  return next_info.kind == PM_PATH_ABSENT && base_info.kind != PM_PATH_ABSENT
             ? PAIMON_OK
             : pm_fail(err, PAIMON_EXISTS, "another commit came first");
}

/* After a failure that leaves the outcome open, asks the table whose snapshot it has. */
static paimon_status find_outcome(pm_staged *s, paimon_status status, paimon_error *err) {
  pm_snapshot *found;
  paimon_error ignored;
  if (pm_branch_snapshot(&found, &s->request.store->branch, s->attempt.id, &ignored) != PAIMON_OK) {
    s->keep_files = true;
    return pm_within(status, err, "snapshot %" PRId64 " may or may not have been published",
                     s->attempt.id);
  }
  const char *uuid = pm_json_string(found->json, "uuid");
  const bool ours = uuid != NULL && strcmp(uuid, s->uuid.text) == 0;
  pm_release(found);
  return ours ? PAIMON_OK : PAIMON_EXISTS;
}

static paimon_status try_publish(pm_staged *s, paimon_error *err) {
  const pm_fs *fs = s->request.store->branch.fs;
  const char *path = pm_attempt_snapshot_path(&s->attempt, s->attempt.id);
  bool uncertain;
  PM_ALLOCATED(path);
  if (pm_managed_keeps_snapshots(fs)) {
    return pm_managed_commit(&s->keep_files, s->request.store, s->attempt.latest,
                             pm_buffer_slice(&s->text), &s->attempt.delta, err);
  }
  PM_TRY(check_still_latest(&s->attempt, err));
  const paimon_status status = fs->publish(&uncertain, fs, path, pm_buffer_slice(&s->text), err);
  PM_TRY(uncertain ? find_outcome(s, status, err) : status);
  s->keep_files = true;
  return fs->remote ? pm_attempt_confirm(&s->attempt, err) : PAIMON_OK;
}

/* Readers do without hints, so a failure here is none of the commit's. */
static void write_hint(pm_attempt *a, const char *name) {
  const pm_branch *branch = &a->store->branch;
  const char *path = pm_arena_format(&a->made.arena, "%s/snapshot/%s", branch->path, name);
  const char *text = pm_arena_format(&a->made.arena, "%" PRId64, a->id);
  paimon_error ignored;
  if (path != NULL && text != NULL && !pm_managed_keeps_snapshots(branch->fs)) {
    pm_confined_replace(branch, path, pm_slice_of(text), false, &ignored);
  }
}

static void back_off(int64_t losses) {
  const uint64_t millis =
      PM_MIN((uint64_t)1 << PM_MIN(losses, (int64_t)16), (uint64_t)LONGEST_WAIT_MILLIS);
  nanosleep(&(struct timespec){.tv_nsec = (long)(pm_random() % (millis * 1000000))}, NULL);
}

static paimon_status publish(int64_t *id, pm_staged *s, paimon_error *err) {
  if (s->fork_depth != pm_fork_depth()) {
    return pm_invalid(err, "a commit that was staged before fork() cannot go on in the child");
  }
  int64_t retries = DEFAULT_RETRIES;
  PM_TRY(pm_option_integer(&retries, &s->request.store->options, "commit.max-retries", err));
  for (int64_t losses = 0; s->text.size > 0; losses++) {
    const paimon_status status = try_publish(s, err);
    if (status == PAIMON_OK) {
      s->keep_files = true;
      *id = s->attempt.id;
      write_hint(&s->attempt, "LATEST");
      if (*id == 1) {
        write_hint(&s->attempt, "EARLIEST");
      }
      pm_changes_discard(&s->attempt.superseded, s->request.store);
    }
    if (status != PAIMON_EXISTS) {
      return status;
    }
    if (losses >= retries) {
      return pm_conflict(err, "other commits came first %" PRId64 " times", losses + 1);
    }
    back_off(losses);
    PM_TRY(stage(s, err));
  }
  return PAIMON_OK;
}

paimon_status pm_commit_publish(pm_commit_outcome *out, pm_staged *staged, paimon_error *err) {
  *out = (pm_commit_outcome){0};
  const paimon_status status = publish(&out->snapshot_id, staged, err);
  out->keep_files = staged->keep_files;
  end_attempt(staged);
  return name_table(status, staged->request.store, err);
}

paimon_status pm_commit(pm_commit_outcome *out, const pm_commit_request *request,
                        paimon_error *err) {
  pm_staged *staged;
  *out = (pm_commit_outcome){0};
  PM_TRY(pm_commit_stage(&staged, request, err));
  const paimon_status status = pm_commit_publish(out, staged, err);
  pm_staged_free(staged);
  return status;
}
