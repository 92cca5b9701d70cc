/* What a program must know before it deletes its own copy of the rows that it writes to a table. */
#include <inttypes.h>

#include "engine/meta/history/commit_users.h"
#include "engine/write/write.h"
#include "paimonlite/paimon_write.h"

paimon_status paimon_write_check_keeps_rows(bool *keeps_first, paimon_write *write,
                                            paimon_error *err) {
  PM_TRY(pm_write_enter(write, err));
  const pm_store *store = write->store;
  *keeps_first = store->settings.first_row;
  if (write->rules.kind_field != PM_ABSENT) {
    return pm_unsupported(
        err, "'%s' has a rowkind.field, so a row may be ignored or delete another", store->path);
  }
  if (store->settings.buckets == PM_BUCKET_POSTPONE) {
    return pm_unsupported(err, "'%s' has bucket=-2, so new rows are hidden until it is compacted",
                          store->path);
  }
  if (store->settings.hides_level_zero && pm_store_is_write_only(store)) {
    return pm_unsupported(err,
                          "'%s' is write-only, so new rows are hidden until it is compacted; open "
                          "it with 'write-only'=false",
                          store->path);
  }
  return PAIMON_OK;
}

/* Asks the record that our expiry keeps of the snapshots before `earliest`. It has only the highest
 * identifier of each user, and no batch commits. */
static paimon_status has_expired_commit(bool *out, const pm_branch *branch, const char *user,
                                        int64_t identifier, int64_t earliest, paimon_error *err) {
  pm_commit_users record;
  paimon_status status = pm_commit_users_load(&record, branch, earliest, err);
  const pm_commit_user *known = pm_commit_users_find(&record, user);
  const bool tells = identifier != PAIMON_BATCH_IDENTIFIER &&
                     (known != NULL ? known->identifier <= identifier : record.complete);
  *out = status == PAIMON_OK && known != NULL && known->identifier == identifier;
  pm_commit_users_release(&record);
  return status != PAIMON_OK || tells
             ? status
             : pm_fail(err, PAIMON_NOT_FOUND,
                       "the snapshots of '%s' up to %" PRId64 " have expired", branch->path,
                       earliest - 1);
}

paimon_status paimon_table_has_commit(bool *out, const paimon_table *table, const char *user,
                                      int64_t identifier, int64_t after, paimon_error *err) {
  const pm_branch *branch = &table->store->branch;
  pm_snapshot *snapshot;
  *out = false;
  PM_TRY(pm_branch_latest_snapshot(&snapshot, branch, err));
  while (snapshot != NULL) {
    const int64_t previous = snapshot->id - 1;
    *out = snapshot->commit_identifier == identifier && strcmp(snapshot->commit_user, user) == 0;
    pm_release(snapshot);
    if (*out || previous <= PM_MAX(after, 0)) {
      break;
    }
    const paimon_status status = pm_branch_snapshot(&snapshot, branch, previous, err);
    if (status == PAIMON_NOT_FOUND) {
      return has_expired_commit(out, branch, user, identifier, previous + 1, err);
    }
    PM_TRY(status);
  }
  return PAIMON_OK;
}
