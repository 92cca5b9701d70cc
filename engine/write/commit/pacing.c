/* Pauses our commits now and then, so that a streaming job can get its own commit in.
 *
 * Writers race for each snapshot id. A Java job restarts once one commit has lost eleven races, and
 * a loop of our much quicker commits would win them all. So we pause after each "burst" of
 * BURST_COMMITS. Java doubles its wait after each loss, from 10 ms to about 6 s, so a pause must be
 * somewhat longer than the burst before it to include one of Java's retries.
 *
 * The pauses are computed from the snapshots alone, so all of our writers pause at the same
 * time. */
#include "engine/write/commit/owner_rules.h"

enum { BURST_COMMITS = 16 };
/* If the commits of a burst took longer than this, they left Java enough time and we do not pause.
 * Java needs more time on a remote store. */
enum { LOCAL_BURST_MILLIS = 8000, REMOTE_BURST_MILLIS = 40000 };
enum {
  SHORTEST_PAUSE_MILLIS = 1000,
  LONGEST_PAUSE_MILLIS = 8000,
  NAP_MILLIS = 10,
  NAP_MICROS = NAP_MILLIS * 1000
};

/* Whether `latest` is a multiple of BURST_COMMITS snapshots after an active owner's last commit. */
static bool ends_a_burst(const pm_owners *owners, const pm_snapshot *latest) {
  for (size_t i = 0; i < pm_owner_count(owners); i++) {
    const pm_owner *owner = PM_ITEMS(owners->items, pm_owner) + i;
    const int64_t since = latest->id - owner->last->id;
    if (since > 0 && since % BURST_COMMITS == 0 && pm_now_millis() < owner->active_until) {
      return true;
    }
  }
  return false;
}

/* Times in files are untrusted, and may come from a clock that is ahead of ours. */
static int64_t millis_since(const pm_snapshot *snapshot, int64_t now) {
  return now - PM_MIN(PM_MAX(snapshot->time_millis, 0), now);
}

/* Returns how much is left of the pause after the burst that ends with `latest`. */
static int64_t millis_to_wait(const pm_store *store, const pm_snapshot *latest) {
  const int64_t now = pm_now_millis();
  const int64_t quiet = millis_since(latest, now);
  int64_t burst = 0; /* In milliseconds; 0 if the burst's first snapshot cannot be read. */
  pm_snapshot *first;
  paimon_error ignored;
  if (pm_branch_snapshot(&first, &store->branch, latest->id - BURST_COMMITS + 1, &ignored) ==
      PAIMON_OK) {
    burst = PM_MAX(millis_since(first, now) - quiet, 0);
    pm_release(first);
  }
  if (burst > (store->branch.fs->remote ? REMOTE_BURST_MILLIS : LOCAL_BURST_MILLIS)) {
    return 0;
  }
  return PM_MIN(SHORTEST_PAUSE_MILLIS + 2 * burst, (int64_t)LONGEST_PAUSE_MILLIS) - quiet;
}

paimon_status pm_pause_for_owners(const pm_owners *owners, const pm_store *store,
                                  const pm_snapshot *latest, paimon_error *err) {
  if (!ends_a_burst(owners, latest) || pm_opt_is(&store->options, PM_OPT_FORCE_WRITE, "true")) {
    return PAIMON_OK;
  }
  for (int64_t left = millis_to_wait(store, latest); left > 0; left -= NAP_MILLIS) {
    PM_TRY(pm_io_check(err));
    pm_sleep_micros(NAP_MICROS);
  }
  return PAIMON_OK;
}
