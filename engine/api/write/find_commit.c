/* Tells a job that restarts which of its commits are already in the table. Each snapshot records a
 * "commit user", which names the job, and an "identifier", which numbers that job's commits. */
#include <inttypes.h>

#include "engine/meta/history/commit_users.h"
#include "engine/read/table.h"
#include "paimonlite/paimon_write.h"

typedef struct search {
  const pm_branch *branch;
  const char *user;
  int64_t identifier;
  bool exact;     /* If false, a higher identifier of the user counts too. */
  int64_t after;  /* Snapshots up to this id are not searched. */
  bool has_lower; /* Whether a snapshot of the user with a lower identifier has been seen. */
} search;

static bool matches(const search *s, int64_t identifier) {
  return s->exact ? identifier == s->identifier : identifier >= s->identifier;
}

/* Continues the search in the snapshots before `earliest`, which have expired. Our expiry saves a
 * summary of them (pm_commit_users): each user's highest identifier, batch commits excepted. Fails
 * with PAIMON_NOT_FOUND if the summary cannot show whether the identifier was committed. */
static paimon_status search_expired(bool *found, const search *s, int64_t earliest,
                                    paimon_error *err) {
  pm_commit_users record;
  const paimon_status status = pm_commit_users_load(&record, s->branch, earliest, err);
  const pm_commit_user *known = pm_commit_users_find(&record, s->user);
  const bool is_batch = s->identifier == PAIMON_BATCH_IDENTIFIER;
  bool is_certain = record.complete && !is_batch;
  if (!s->exact) {
    is_certain = is_certain || known != NULL || s->has_lower;
  } else if (known != NULL) {
    is_certain = !is_batch && known->identifier <= s->identifier;
  }
  *found = status == PAIMON_OK && known != NULL && matches(s, known->identifier);
  pm_commit_users_release(&record);
  if (status != PAIMON_OK || is_certain) {
    return status;
  }
  return pm_fail(err, PAIMON_NOT_FOUND,
                 "cannot tell whether user '%s' has committed identifier %" PRId64
                 " to '%s': the snapshots up to %" PRId64 " have expired",
                 s->user, s->identifier, s->branch->path, earliest - 1);
}

/* Searches from the newest snapshot to the oldest. A user's identifiers rise, so a search that is
 * not `exact` can stop at the user's newest commit, unless that is a compaction. A compaction
 * reuses the identifier of the write that caused it, but may follow a write with a higher one. */
static paimon_status search_snapshots(bool *found, search *s, paimon_error *err) {
  pm_snapshot *snapshot;
  *found = false;
  PM_TRY(pm_branch_latest_snapshot(&snapshot, s->branch, err));
  while (snapshot != NULL) {
    const int64_t previous = snapshot->id - 1;
    const bool is_users = strcmp(snapshot->commit_user, s->user) == 0;
    const bool settles = is_users && !s->exact && strcmp(snapshot->commit_kind, "COMPACT") != 0;
    *found = is_users && matches(s, snapshot->commit_identifier);
    s->has_lower |= is_users;
    pm_release(snapshot);
    if (*found || settles || previous <= s->after) {
      break;
    }
    const paimon_status status = pm_branch_snapshot(&snapshot, s->branch, previous, err);
    if (status == PAIMON_NOT_FOUND) {
      return search_expired(found, s, previous + 1, err);
    }
    PM_TRY(status);
  }
  return PAIMON_OK;
}

paimon_status paimon_table_was_committed(bool *out, const paimon_table *table, const char *user,
                                         int64_t identifier, paimon_error *err) {
  search s = {&table->store->branch, user, identifier, .exact = false};
  return search_snapshots(out, &s, err);
}

paimon_status paimon_table_has_commit(bool *out, const paimon_table *table, const char *user,
                                      int64_t identifier, int64_t after, paimon_error *err) {
  search s = {&table->store->branch, user, identifier, .exact = true, .after = PM_MAX(after, 0)};
  return search_snapshots(out, &s, err);
}
