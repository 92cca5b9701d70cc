#include "engine/write/commit/commit.h"

#include <inttypes.h>

#include "engine/write/commit/attempt.h"
#include "engine/write/commit/latest.h"
#include "paimonlite/sys/os.h"

/* A commit "loses a race" when another writer publishes the snapshot id that it wanted. Each loss
 * means that some commit succeeded, so nothing is stuck, and we retry many times. */
enum { DEFAULT_RETRIES = 1000, SHORTEST_WAIT_MILLIS = 1, LONGEST_WAIT_MILLIS = 64 };

/* When a commit retries. The times are in milliseconds. */
typedef struct retry_policy {
  int64_t retries;
  int64_t timeout;
  int64_t shortest_wait;
  int64_t longest_wait;
  bool waits_given; /* Whether an option sets one of the two waits. */
} retry_policy;

struct pm_staged {
  pm_commit_request request;
  char *user; /* The random user, if the request names none. */
  retry_policy policy;
  int64_t started;
  pm_attempt attempt;
  pm_owners owners;
  int64_t lost_races; /* How many attempts have failed because another writer came first. */
  bool keep_files;
  unsigned fork_depth;
};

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
  pm_buffer_release(&a->text);
  *a = (pm_attempt){0};
}

static paimon_status begin_attempt(pm_staged *s, paimon_error *err) {
  pm_attempt *a = &s->attempt;
  pm_snapshot *latest = pm_retain(s->request.base);
  s->request.base = NULL;
  a->request = &s->request;
  a->store = s->request.store;
  if (latest == NULL) {
    PM_TRY(pm_highest_snapshot(&latest, &a->store->branch, err));
  }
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

static pm_action action_of(const pm_commit_request *request) {
  if (request->kind == PM_COMMIT_APPEND) {
    return pm_changes_touch_files(request->changes) ? PM_ACTION_EDIT : PM_ACTION_INSERT;
  }
  return request->kind == PM_COMMIT_COMPACT ? PM_ACTION_COMPACT : PM_ACTION_OVERWRITE;
}

static paimon_status check_owners(pm_staged *s, paimon_error *err) {
  const pm_commit_request *request = &s->request;
  PM_TRY(pm_owners_update(&s->owners, &request->store->branch, s->attempt.latest, 0, err));
  if (request->completes_commit) {
    return PAIMON_OK;
  }
  PM_TRY(pm_owners_permit(&s->owners, request->store, action_of(request), err));
  return pm_pause_for_owners(&s->owners, request->store, s->attempt.latest, err);
}

static paimon_status stage_attempt(pm_staged *s, paimon_error *err) {
  pm_attempt *a = &s->attempt;
  int64_t schema_id;
  end_attempt(s);
  const bool may_skip = pm_changes_are_empty(s->request.changes) && !s->request.even_if_empty;
  if (may_skip && s->request.kind != PM_COMMIT_OVERWRITE) {
    return PAIMON_OK;
  }
  PM_TRY(begin_attempt(s, err));
  PM_TRY(pm_attempt_check_schema(&schema_id, a, err));
  PM_TRY(check_owners(s, err));
  PM_TRY(pm_attempt_group_changes(a, err));
  PM_TRY(pm_attempt_check_concurrent(a, err));
  PM_TRY(pm_attempt_check_strict_mode(a, err));
  PM_TRY(pm_attempt_check_files(a, err));
  if (may_skip && a->delta.size == 0) {
    return PAIMON_OK; /* An overwrite with no rows has found none to remove. */
  }
  PM_TRY(pm_attempt_add_files(a, err));
  return pm_attempt_write_snapshot(a, schema_id, &s->owners, err);
}

/* Java's retry defaults suit a few large commits, so we use our own where no option is given. */
static paimon_status read_policy(retry_policy *out, const pm_options *options, paimon_error *err) {
  *out =
      (retry_policy){DEFAULT_RETRIES, INT64_MAX, SHORTEST_WAIT_MILLIS, LONGEST_WAIT_MILLIS, false};
  if (pm_opt_given(options, PM_OPT_COMMIT_MAX_RETRIES) != NULL) {
    PM_TRY(pm_opt_number(&out->retries, options, PM_OPT_COMMIT_MAX_RETRIES, err));
  }
  out->waits_given = pm_opt_given(options, PM_OPT_COMMIT_MIN_RETRY_WAIT) != NULL ||
                     pm_opt_given(options, PM_OPT_COMMIT_MAX_RETRY_WAIT) != NULL;
  if (out->waits_given) {
    PM_TRY(pm_opt_number(&out->shortest_wait, options, PM_OPT_COMMIT_MIN_RETRY_WAIT, err));
    PM_TRY(pm_opt_number(&out->longest_wait, options, PM_OPT_COMMIT_MAX_RETRY_WAIT, err));
  }
  return pm_opt_number(&out->timeout, options, PM_OPT_COMMIT_TIMEOUT, err);
}

/* The longest wait doubles with each lost race. By default we wait for a random part of it. If
 * options set the waits, we wait for all of it and up to a fifth more, as Java does. */
static int64_t choose_wait_micros(const retry_policy *policy, int64_t lost_races) {
  const pm_int128 doubled = (pm_int128)policy->shortest_wait << PM_MIN(lost_races, (int64_t)32);
  const int64_t longest = PM_MIN(policy->longest_wait, (int64_t)INT32_MAX);
  const uint64_t limit = (uint64_t)PM_MIN(doubled, (pm_int128)longest) * 1000;
  return (int64_t)(policy->waits_given ? limit + pm_random() % (limit / 5 + 1)
                                       : pm_random() % (limit + 1));
}

/* Counts a lost race and waits before the next attempt. Fails once the retries or the time run
 * out. */
static paimon_status back_off(pm_staged *s, paimon_error *err) {
  const int64_t wait = choose_wait_micros(&s->policy, s->lost_races);
  const bool out_of_tries = s->lost_races++ >= s->policy.retries;
  if (out_of_tries || pm_now_millis() - s->started >= s->policy.timeout) {
    return pm_conflict(
        err, "other commits came first %" PRId64 " times (%s)", s->lost_races,
        pm_opt_key(out_of_tries ? PM_OPT_COMMIT_MAX_RETRIES : PM_OPT_COMMIT_TIMEOUT));
  }
  pm_sleep_micros(wait);
  return PAIMON_OK;
}

/* Stages an attempt. If a file of the snapshot that it builds on is missing, other writers may have
 * committed and expired that snapshot meanwhile, so this counts as a lost race. */
static paimon_status stage(pm_staged *s, paimon_error *err) {
  for (;;) {
    const paimon_status status = stage_attempt(s, err);
    if (!pm_was_overtaken(status, &s->request.store->branch, s->attempt.latest)) {
      return status;
    }
    PM_TRY(back_off(s, err));
  }
}

char *pm_commit_user_new(const pm_store *store) {
  const char *prefix = pm_opt_given(&store->options, PM_OPT_COMMIT_USER_PREFIX);
  pm_buffer text = {0};
  if (prefix != NULL) {
    pm_buffer_format(&text, "%s_", prefix);
  }
  pm_buffer_text(&text, pm_uuid_new().text);
  const char *made = pm_buffer_string(&text);
  char *user = made == NULL ? NULL : strdup(made);
  pm_buffer_release(&text);
  return user;
}

static paimon_status start(pm_staged *s, paimon_error *err) {
  if (s->request.user == NULL) {
    PM_ALLOCATED(s->request.user = s->user = pm_commit_user_new(s->request.store));
  }
  s->started = pm_now_millis();
  PM_TRY(read_policy(&s->policy, &s->request.store->options, err));
  return stage(s, err);
}

paimon_status pm_commit_stage(pm_staged **out, const pm_commit_request *request,
                              paimon_error *err) {
  pm_staged *s = *out = calloc(1, sizeof *s);
  PM_ALLOCATED(s);
  s->request = *request;
  s->fork_depth = paimon_os_fork_depth();
  const paimon_status status = start(s, err);
  if (status != PAIMON_OK) {
    pm_staged_free(s);
    *out = NULL;
  }
  return pm_within(status, err, "cannot commit to '%s'", request->store->path);
}

void pm_staged_free(pm_staged *staged) {
  if (staged != NULL) {
    end_attempt(staged);
    pm_owners_release(&staged->owners);
    free(staged->user);
    free(staged);
  }
}

paimon_status pm_staged_snapshot(pm_snapshot **out, const pm_staged *staged, paimon_error *err) {
  const pm_slice text = pm_buffer_slice(&staged->attempt.text);
  *out = NULL;
  return text.size == 0 ? PAIMON_OK : pm_snapshot_parse(out, text, err);
}

static paimon_status publish(int64_t *id, pm_staged *s, paimon_error *err) {
  pm_attempt *a = &s->attempt;
  if (s->fork_depth != paimon_os_fork_depth()) {
    return pm_invalid(err, "a commit that was staged before fork() cannot go on in the child");
  }
  while (a->text.size > 0) {
    const bool contended = s->lost_races > 0 || pm_owner_count(&s->owners) > 0;
    const paimon_status status = pm_attempt_publish(&s->keep_files, a, contended, err);
    if (status == PAIMON_OK) {
      s->keep_files = true;
      *id = a->id;
      pm_hint_write(&a->store->branch, "LATEST", *id);
      if (*id == 1) {
        pm_hint_write(&a->store->branch, "EARLIEST", *id);
      }
      pm_changes_discard(&a->superseded, a->store);
    }
    if (status != PAIMON_EXISTS) {
      return status;
    }
    PM_TRY(back_off(s, err));
    PM_TRY(stage(s, err));
  }
  return PAIMON_OK;
}

paimon_status pm_commit_publish(pm_commit_outcome *out, pm_staged *staged, paimon_error *err) {
  const int64_t lost_races = staged->lost_races;
  *out = (pm_commit_outcome){0};
  const paimon_status status = publish(&out->snapshot_id, staged, err);
  out->keep_files = staged->keep_files;
  out->as_staged = staged->lost_races == lost_races;
  end_attempt(staged);
  return pm_within(status, err, "cannot commit to '%s'", staged->request.store->path);
}
