#include "engine/write/commit/owner.h"

#include <inttypes.h>

#include "engine/base/map.h"
#include "paimonlite/paimon_write.h"

/* An owner counts as stopped once it is silent for this many times its usual commit interval. */
enum { IDLE_INTERVALS = 10 };
/* An owner's usual time between commits is the median of its last 9 intervals, or of as many as we
 * find by reading 200 snapshots. */
enum { MEASURED_INTERVALS = 9, MOST_SNAPSHOTS_MEASURED = 200 };
/* Times in files are untrusted. This bound of some 2,000 years keeps sums from overflowing. */
#define LONGEST_MILLIS ((int64_t)1 << 46)

/* ---- Reading snapshots ---- */

static bool has_writer_prefix(const pm_snapshot *snapshot) {
  const char *writer = pm_json_string(snapshot->json, "writerVersion");
  return writer != NULL && strncmp(writer, PM_WRITER_PREFIX, strlen(PM_WRITER_PREFIX)) == 0;
}

static bool is_numbered_zero(const char *name) {
  const char *dash = strrchr(name, '-');
  return dash != NULL && strcmp(dash, "-0") == 0;
}

/* Our first release wrote no "writerVersion". Its snapshots are recognised by their two manifest
 * lists, whose names both end in "-0", as each has its own UUID. Paimon's Java, C++, Python and
 * Rust writers use one UUID for both lists, and tell them apart by that last number. */
bool pm_snapshot_is_ours(const pm_snapshot *snapshot) {
  return has_writer_prefix(snapshot) ||
         (pm_json_member(snapshot->json, "writerVersion") == NULL &&
          is_numbered_zero(snapshot->base.name) && is_numbered_zero(snapshot->delta.name));
}

static int64_t time_of(const pm_snapshot *snapshot) {
  return PM_MIN(PM_MAX(snapshot->time_millis, 0), LONGEST_MILLIS);
}

/* Gives NULL for a snapshot that has expired. */
static paimon_status load_if_present(pm_snapshot **out, const pm_branch *branch, int64_t id,
                                     paimon_error *err) {
  *out = NULL;
  const paimon_status status = id < 1 ? PAIMON_OK : pm_branch_snapshot(out, branch, id, err);
  return status == PAIMON_NOT_FOUND ? PAIMON_OK : status;
}

/* Like load_if_present, but also gives NULL for a damaged snapshot. */
static paimon_status load_if_intact(pm_snapshot **out, const pm_branch *branch, int64_t id,
                                    paimon_error *err) {
  const paimon_status status = load_if_present(out, branch, id, err);
  return status == PAIMON_CORRUPT ? PAIMON_OK : status;
}

/* Moves `*snapshot` to the one before it, or to NULL at the start of the history. It skips a
 * damaged snapshot, which would otherwise block every later write. */
static paimon_status step_back(pm_snapshot **snapshot, const pm_branch *branch, paimon_error *err) {
  int64_t id = (*snapshot)->id;
  paimon_status status;
  pm_release(*snapshot);
  do {
    status = load_if_present(snapshot, branch, --id, err);
  } while (status == PAIMON_CORRUPT);
  return status;
}

/* Tells whether the snapshot was copied from the main branch when this branch was created from a
 * tag. The job that committed it does not write to this branch, and so does not own it. */
static paimon_status is_inherited(bool *out, const pm_branch *branch, const pm_snapshot *snapshot,
                                  paimon_error *err) {
  *out = false;
  if (strcmp(branch->name, "main") == 0) {
    return PAIMON_OK;
  }
  pm_arena arena = {0};
  const pm_slice table = pm_branch_table_path(branch);
  pm_branch main_branch = *branch;
  pm_names tags = {0};
  main_branch.name = "main";
  PM_ALLOCATED(main_branch.path = pm_arena_copy(&arena, table.data, table.size));
  pm_snapshot *original;
  paimon_status status;
  PM_STEP(load_if_intact(&original, &main_branch, snapshot->id, err));
  *out = original != NULL && strcmp(original->delta.name, snapshot->delta.name) == 0;
  pm_release(original);
  PM_STEP(pm_branch_names(&tags, &arena, branch, "tag", err));
  for (size_t i = 0; !*out && i < tags.count; i++) {
    pm_snapshot *tag;
    status = pm_branch_tag(&tag, &main_branch, tags.items[i], err);
    *out = status == PAIMON_OK && strcmp(tag->delta.name, snapshot->delta.name) == 0;
    pm_release(tag);
    PM_STEP(status == PAIMON_NOT_FOUND ? PAIMON_OK : status);
  }

done:
  pm_arena_release(&arena);
  return status;
}

/* ---- Finding the owners ---- */

/* The search runs from newer snapshots to older ones, so it meets each user's last commit first. */
typedef struct search {
  const pm_branch *branch;
  pm_map users; /* The commit users that have been seen. */
  pm_owners found;
} search;

/* Adds the candidate to the owners if this is its user's last commit, and a streaming one. */
static paimon_status consider(search *s, pm_owner candidate, paimon_error *err) {
  const pm_slice user = pm_slice_of(candidate.last->commit_user);
  bool inherited;
  if (pm_snapshot_is_ours(candidate.last) || pm_map_get(&s->users, user) != PM_ABSENT) {
    return PAIMON_OK;
  }
  PM_TRY(pm_map_put(&s->users, user, 0, err));
  if (candidate.last->commit_identifier == PAIMON_BATCH_IDENTIFIER) {
    return PAIMON_OK;
  }
  PM_TRY(is_inherited(&inherited, s->branch, candidate.last, err));
  if (!inherited) {
    PM_TRY(pm_buffer_push(&s->found.items, &candidate, sizeof candidate, err));
    pm_retain(candidate.last);
  }
  return PAIMON_OK;
}

/* Prints "ID:MILLIS", comma-separated, for each owner's last snapshot and usual interval. */
void pm_owners_print(pm_buffer *out, const pm_owners *owners) {
  for (size_t i = 0; i < pm_owner_count(owners); i++) {
    const pm_owner *owner = PM_ITEMS(owners->items, pm_owner) + i;
    pm_buffer_format(out, "%s%" PRId64 ":%" PRId64, i > 0 ? "," : "", owner->last->id,
                     owner->interval_millis);
  }
}

static bool take_number(int64_t *out, const char **text, const char *separator) {
  const pm_slice digits = {(const uint8_t *)*text, strcspn(*text, separator)};
  *text += digits.size + ((*text)[digits.size] != 0);
  return pm_parse_int64(out, digits);
}

/* Calls `consider` for each owner listed in the PM_OWNERS_PROPERTY of the snapshot `ours`. */
static paimon_status consider_listed(search *s, const pm_snapshot *ours, paimon_error *err) {
  const pm_branch *branch = s->branch;
  const char *text = pm_json_string(pm_json_member(ours->json, "properties"), PM_OWNERS_PROPERTY);
  while (text != NULL && text[0] != 0) {
    int64_t id;
    int64_t interval;
    if (!take_number(&id, &text, ":") || !take_number(&interval, &text, ",") || id >= ours->id ||
        interval > LONGEST_MILLIS) {
      return pm_corrupt(err, "'%s/snapshot/snapshot-%" PRId64 "' has a malformed property '%s'",
                        branch->path, ours->id, PM_OWNERS_PROPERTY);
    }
    pm_snapshot *last;
    paimon_status status = load_if_intact(&last, branch, id, err);
    if (last != NULL) {
      status = consider(s, (pm_owner){last, .interval_millis = interval}, err);
    }
    pm_release(last);
    PM_TRY(status);
  }
  return PAIMON_OK;
}

/* Looks for owners from `latest` backwards. It stops at a snapshot of ours, which lists the earlier
 * owners; at `known->as_of`, as `known` has them; or at one older than `since_millis`. */
static paimon_status walk(search *s, const pm_owners *known, const pm_snapshot *latest,
                          int64_t since_millis, paimon_error *err) {
  pm_snapshot *snapshot = pm_retain(latest);
  paimon_status status = PAIMON_OK;
  while (snapshot != NULL && snapshot->id != known->as_of && time_of(snapshot) >= since_millis) {
    if (has_writer_prefix(snapshot)) {
      status = consider_listed(s, snapshot, err);
      goto done;
    }
    PM_STEP(consider(s, (pm_owner){snapshot, .interval_millis = -1}, err));
    PM_STEP(step_back(&snapshot, s->branch, err));
  }
  for (size_t i = 0; snapshot != NULL && i < pm_owner_count(known); i++) {
    PM_STEP(consider(s, PM_ITEMS(known->items, pm_owner)[i], err));
  }

done:
  pm_release(snapshot);
  return status;
}

/* Like pm_owners_update, but does not work out whether the owners are active. */
static paimon_status find_owners(pm_owners *owners, const pm_branch *branch,
                                 const pm_snapshot *latest, int64_t since_millis,
                                 paimon_error *err) {
  search s = {.branch = branch, .found.as_of = latest == NULL ? 0 : latest->id};
  const paimon_status status = walk(&s, owners, latest, since_millis, err);
  pm_map_release(&s.users);
  pm_owners_release(status == PAIMON_OK ? owners : &s.found);
  if (status == PAIMON_OK) {
    *owners = s.found;
  }
  return status;
}

void pm_owners_release(pm_owners *owners) {
  for (size_t i = 0; i < pm_owner_count(owners); i++) {
    pm_release(PM_ITEMS(owners->items, pm_owner)[i].last);
  }
  pm_buffer_release(&owners->items);
  owners->as_of = 0;
}

/* ---- Whether an owner is active ---- */

/* Moves `*snapshot` back towards the previous commit of `user`. From one of our snapshots it jumps
 * straight there, since ours list each owner's last commit. */
static paimon_status step_towards(pm_snapshot **snapshot, const pm_branch *branch, const char *user,
                                  paimon_error *err) {
  if (!has_writer_prefix(*snapshot)) {
    return step_back(snapshot, branch, err);
  }
  pm_owners listed = {0};
  const paimon_status status = find_owners(&listed, branch, *snapshot, 0, err);
  pm_release(*snapshot);
  *snapshot = NULL;
  for (size_t i = 0; *snapshot == NULL && i < pm_owner_count(&listed); i++) {
    const pm_snapshot *last = PM_ITEMS(listed.items, pm_owner)[i].last;
    *snapshot = strcmp(last->commit_user, user) == 0 ? pm_retain(last) : NULL;
  }
  pm_owners_release(&listed);
  return status;
}

/* Finds the owner's usual time between commits. Snapshots that share an identifier count once. */
static paimon_status measure_interval(pm_owner *owner, const pm_branch *branch, paimon_error *err) {
  const char *user = owner->last->commit_user;
  int64_t intervals[MEASURED_INTERVALS];
  size_t count = 0;
  int64_t identifier = owner->last->commit_identifier;
  int64_t millis = time_of(owner->last);
  pm_snapshot *snapshot = pm_retain(owner->last);
  for (int i = 0; snapshot != NULL && count < MEASURED_INTERVALS && i < MOST_SNAPSHOTS_MEASURED;
       i++) {
    PM_TRY(step_towards(&snapshot, branch, user, err));
    if (snapshot != NULL && strcmp(snapshot->commit_user, user) == 0 &&
        snapshot->commit_identifier != identifier) {
      intervals[count++] = PM_MAX(millis - time_of(snapshot), 0);
      identifier = snapshot->commit_identifier;
      millis = time_of(snapshot);
      owner->measured_from = snapshot->id;
    }
  }
  pm_release(snapshot);
  qsort(intervals, count, sizeof *intervals, pm_order_int64);
  owner->interval_millis = count == 0 ? 0 : intervals[count / 2];
  return PAIMON_OK;
}

paimon_status pm_owners_update(pm_owners *owners, const pm_branch *branch,
                               const pm_snapshot *latest, int64_t since_millis, paimon_error *err) {
  PM_TRY(find_owners(owners, branch, latest, since_millis, err));
  for (size_t i = 0; i < pm_owner_count(owners); i++) {
    pm_owner *owner = PM_ITEMS(owners->items, pm_owner) + i;
    if (owner->interval_millis < 0) {
      PM_TRY(measure_interval(owner, branch, err));
    }
    owner->last_millis = time_of(owner->last);
    owner->active_until =
        owner->last_millis + PM_MAX(IDLE_INTERVALS * owner->interval_millis, PM_OWNER_IDLE_MILLIS);
  }
  return PAIMON_OK;
}
