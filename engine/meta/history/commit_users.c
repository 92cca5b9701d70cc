#include "engine/meta/history/commit_users.h"

#include <inttypes.h>

#include "engine/meta/paths/allowed_paths.h"
#include "engine/meta/paths/confine.h"
#include "paimonlite/paimon_write.h"

static const char *record_path(pm_commit_users *record, const pm_branch *branch, int64_t end) {
  return pm_arena_format(&record->arena, "%s/expired/expired-%" PRId64, branch->path, end);
}

static paimon_status add_user(pm_commit_users *record, const char *name, int64_t identifier,
                              paimon_error *err) {
  const size_t at = pm_map_get(&record->positions, pm_slice_of(name));
  if (at != PM_ABSENT) {
    pm_commit_user *known = PM_ITEMS(record->users, pm_commit_user) + at;
    known->identifier = PM_MAX(known->identifier, identifier);
    return PAIMON_OK;
  }
  const pm_commit_user user = {pm_arena_text(&record->arena, name), identifier};
  PM_ALLOCATED(user.name);
  PM_TRY(pm_buffer_push(&record->users, &user, sizeof user, err));
  return pm_map_put(&record->positions, pm_slice_of(name), record->positions.count, err);
}

static paimon_status parse_record(pm_commit_users *out, const pm_json *json, paimon_error *err) {
  const pm_json *complete = pm_json_member(json, "complete");
  const pm_json *users = pm_json_member(json, "users");
  if (complete == NULL || !cJSON_IsObject(users)) {
    return pm_corrupt(err, "it is not a record of commit users");
  }
  out->complete = cJSON_IsTrue(complete);
  for (const pm_json *user = users->child; user != NULL; user = user->next) {
    int64_t identifier;
    if (!pm_parse_int64(&identifier, pm_slice_of(pm_json_text(user)))) {
      return pm_corrupt(err, "it has an identifier that is not an integer");
    }
    PM_TRY(add_user(out, user->string, identifier, err));
  }
  return PAIMON_OK;
}

/* Fails with PAIMON_NOT_FOUND if the record is missing or no longer valid. */
static paimon_status load_one(pm_commit_users *out, const pm_branch *branch, int64_t end,
                              paimon_error *err) {
  const char *path = record_path(out, branch, end);
  PM_ALLOCATED(path);
  pm_snapshot *anchor;
  PM_TRY(pm_branch_snapshot(&anchor, branch, end, err));
  pm_buffer text = {0};
  const pm_json *json;
  paimon_status status;
  PM_STEP(pm_allowed_read_all(&text, branch, path, err));
  PM_STEP(pm_json_parse(&json, &out->arena, pm_buffer_slice(&text), err));
  const char *list = pm_json_string(json, "deltaManifestList");
  status =
      list != NULL && strcmp(list, anchor->delta.name) == 0
          ? parse_record(out, json, err)
          : pm_fail(err, PAIMON_NOT_FOUND, "it was written for a snapshot that has been replaced");

done:
  pm_buffer_release(&text);
  pm_release(anchor);
  return pm_within(status, err, "'%s'", path);
}

paimon_status pm_commit_users_load(pm_commit_users *out, const pm_branch *branch, int64_t earliest,
                                   paimon_error *err) {
  *out = (pm_commit_users){.end = earliest, .complete = earliest <= 1};
  pm_ids ids;
  PM_TRY(pm_branch_ids(&ids, &out->arena, branch, "expired", err));
  for (size_t i = ids.count; i-- > 0 && ids.items[i] >= earliest;) {
    const paimon_status status = load_one(out, branch, ids.items[i], err);
    if (status != PAIMON_NOT_FOUND) {
      out->end = ids.items[i];
      return status;
    }
  }
  return PAIMON_OK;
}

const pm_commit_user *pm_commit_users_find(const pm_commit_users *record, const char *name) {
  const size_t at = pm_map_get(&record->positions, pm_slice_of(name));
  return at == PM_ABSENT ? NULL : PM_ITEMS(record->users, pm_commit_user) + at;
}

paimon_status pm_commit_users_add(pm_commit_users *record, const pm_snapshot *snapshot,
                                  paimon_error *err) {
  return snapshot->commit_user == NULL || snapshot->commit_identifier == PAIMON_BATCH_IDENTIFIER
             ? PAIMON_OK
             : add_user(record, snapshot->commit_user, snapshot->commit_identifier, err);
}

static void print_record(pm_buffer *out, pm_commit_users *record, const pm_snapshot *anchor) {
  pm_json *json = pm_json_new_object(&record->arena);
  pm_json_add_string(json, "deltaManifestList", anchor->delta.name);
  pm_json_add_boolean(json, "complete", record->complete);
  pm_json *users = pm_json_add_object(json, "users");
  for (size_t i = 0; i < PM_ITEM_COUNT(record->users, pm_commit_user); i++) {
    const pm_commit_user *user = PM_ITEMS(record->users, pm_commit_user) + i;
    pm_json_add_integer(users, user->name, user->identifier);
  }
  pm_json_print(out, json);
  pm_buffer_byte(out, '\n');
}

static paimon_status remove_older(pm_commit_users *record, const pm_branch *branch, int64_t end,
                                  paimon_error *err) {
  pm_ids ids;
  PM_TRY(pm_branch_ids(&ids, &record->arena, branch, "expired", err));
  for (size_t i = 0; i < ids.count && ids.items[i] < end; i++) {
    const char *path = record_path(record, branch, ids.items[i]);
    PM_ALLOCATED(path);
    PM_TRY(pm_confined_remove(branch, path, err));
  }
  return PAIMON_OK;
}

paimon_status pm_commit_users_save(pm_commit_users *record, const pm_branch *branch, int64_t end,
                                   paimon_error *err) {
  if (end <= record->end) {
    return PAIMON_OK;
  }
  const char *path = record_path(record, branch, end);
  PM_ALLOCATED(path);
  pm_snapshot *anchor;
  PM_TRY(pm_branch_snapshot(&anchor, branch, end, err));
  pm_buffer text = {0};
  print_record(&text, record, anchor);
  paimon_status status;
  PM_STEP(pm_buffer_check(&text, err));
  PM_STEP(pm_confined_replace(branch, path, pm_buffer_slice(&text), true, err));
  PM_STEP(remove_older(record, branch, end, err));

done:
  pm_buffer_release(&text);
  pm_release(anchor);
  return status;
}

void pm_commit_users_release(pm_commit_users *record) {
  pm_buffer_release(&record->users);
  pm_map_release(&record->positions);
  pm_arena_release(&record->arena);
}
