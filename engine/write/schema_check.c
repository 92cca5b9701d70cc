/* Checks that the files of a commit still suit the table, whose schema others may have changed. */
#include "engine/meta/catalog/managed.h"
#include "engine/write/attempt.h"

paimon_status pm_attempt_check_schema(int64_t *latest_id, const pm_attempt *attempt,
                                      paimon_error *err) {
  const pm_store *store = attempt->store;
  pm_schema *latest;
  pm_schema *own = NULL;
  PM_TRY(pm_branch_latest_schema(&latest, &store->branch, err));
  *latest_id = latest->id;
  paimon_status status = PAIMON_OK;
  if (latest->id > store->schema->id) {
    PM_STEP(pm_branch_check_writable(&store->branch, &latest->options, err));
    PM_STEP(pm_branch_schema(&own, &store->branch, store->schema->id, err));
  }
  const pm_schema *found = own != NULL ? own : latest;
  if (found->id != store->schema->id || found->time_millis != store->schema->time_millis ||
      !pm_type_equal(found->row, store->schema->row)) {
    status = pm_conflict(err, "the table has been made anew");
  }

done:
  pm_release(own);
  pm_release(latest);
  return status;
}
