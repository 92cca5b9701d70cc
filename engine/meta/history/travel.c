#include "engine/meta/history/travel.h"

#include <inttypes.h>

#include "engine/data/text/parse.h"
#include "engine/meta/catalog/catalog_table.h"

paimon_status pm_travel_parse_time(int64_t *out, const char *text, paimon_error *err) {
  static const paimon_type instant = {
      .kind = PAIMON_TIMESTAMP_LTZ, .layout = PAIMON_LAYOUT_INT64, .precision = 3};
  if (pm_parse_int64(out, pm_trim(pm_slice_of(text)))) {
    return PAIMON_OK;
  }
  pm_value value;
  if (pm_value_parse(&value, &instant, pm_slice_of(text), err) != PAIMON_OK || value.null) {
    return pm_invalid(err, "'%s' is neither a time such as 2026-01-02 03:04:05 nor milliseconds",
                      text);
  }
  *out = (int64_t)value.integer;
  return PAIMON_OK;
}

paimon_status pm_travel_to_id(pm_snapshot **out, const pm_branch *branch, int64_t id,
                              paimon_error *err) {
  paimon_status status = pm_branch_snapshot(out, branch, id, err);
  if (status == PAIMON_OK && pm_catalog_keeps_snapshots(branch)) {
    /* A snapshot file that is newer than the catalog's latest was never committed. */
    pm_snapshot *latest;
    status = pm_branch_latest_snapshot(&latest, branch, err);
    if (status == PAIMON_OK && (latest == NULL || latest->id < id)) {
      status = PAIMON_NOT_FOUND;
    }
    pm_release(latest);
    status = pm_release_if_failed(out, status);
  }
  if (status != PAIMON_NOT_FOUND) {
    return status;
  }
  pm_arena arena = {0};
  pm_ids ids;
  status = pm_branch_ids(&ids, &arena, branch, "snapshot", err);
  if (status == PAIMON_OK && ids.count == 0) {
    status = pm_fail(err, PAIMON_NOT_FOUND, "'%s' has no snapshot yet", branch->path);
  } else if (status == PAIMON_OK) {
    status =
        pm_fail(err, PAIMON_NOT_FOUND,
                "snapshot %" PRId64 " of '%s' %s; it has snapshots %" PRId64 " to %" PRId64, id,
                branch->path, id > 0 && id < ids.items[0] ? "has expired" : "does not exist",
                ids.items[0], ids.items[ids.count - 1]);
  }
  pm_arena_release(&arena);
  return status;
}

typedef enum measure { TIME, WATERMARK, SCHEMA } measure;

/* Bisects the snapshots, whose times, watermarks and schema ids ascend. By time or schema id, gives
 * the last one at or below `limit`; by watermark, the first at or above it; NULL if there is none.
 * `*earliest` is the id of the first snapshot, or 0. */
static paimon_status bisect(pm_snapshot **out, int64_t *earliest, const pm_branch *branch,
                            measure by, int64_t limit, paimon_error *err) {
  const bool by_watermark = by == WATERMARK;
  pm_arena arena = {0};
  pm_ids ids = {0};
  paimon_status status;
  *out = NULL;
  PM_STEP(pm_branch_ids(&ids, &arena, branch, "snapshot", err));
  *earliest = ids.count > 0 ? ids.items[0] : 0;
  size_t low = 0;
  size_t damaged = PM_ABSENT; /* The position of the earliest damaged snapshot that was probed. */
  for (size_t high = ids.count; low < high;) {
    const size_t middle = low + (high - low) / 2;
    pm_snapshot *snapshot;
    status = pm_branch_snapshot(&snapshot, branch, ids.items[middle], err);
    if (status == PAIMON_CORRUPT) {
      damaged = high = middle;
      continue;
    }
    PM_STEP(status);
    if (by_watermark ? snapshot->watermark < limit
                     : (by == TIME ? snapshot->time_millis : snapshot->schema_id) <= limit) {
      low = middle + 1;
    } else {
      high = middle;
    }
    pm_release(snapshot);
  }
  /* A damaged snapshot is an error only if the search ends at it. `err` still holds its cause. */
  status = low == damaged ? PAIMON_CORRUPT : PAIMON_OK;
  if (status == PAIMON_OK && (by_watermark ? low < ids.count : low > 0)) {
    status = pm_branch_snapshot(out, branch, ids.items[by_watermark ? low : low - 1], err);
  }

done:
  pm_arena_release(&arena);
  return status;
}

paimon_status pm_travel_to_time(pm_snapshot **out, const pm_branch *branch, int64_t millis,
                                paimon_error *err) {
  return bisect(out, &(int64_t){0}, branch, TIME, millis, err);
}

paimon_status pm_travel_to_schema(pm_snapshot **out, bool *expired, const pm_branch *branch,
                                  int64_t schema_id, paimon_error *err) {
  int64_t earliest = 0;
  const paimon_status status = bisect(out, &earliest, branch, SCHEMA, schema_id, err);
  *expired = *out == NULL && earliest > 1;
  return status;
}

static paimon_status parse_number(int64_t *out, const char *text, const char *what,
                                  paimon_error *err) {
  return pm_parse_int64(out, pm_trim(pm_slice_of(text)))
             ? PAIMON_OK
             : pm_invalid(err, "a %s is a number, not '%s'", what, text);
}

static paimon_status by_id(pm_snapshot **out, const pm_branch *branch, const char *text,
                           paimon_error *err) {
  int64_t id;
  PM_TRY(parse_number(&id, text, "snapshot id", err));
  return pm_travel_to_id(out, branch, id, err);
}

static paimon_status by_time(pm_snapshot **out, const pm_branch *branch, const char *text,
                             paimon_error *err) {
  int64_t millis;
  PM_TRY(pm_travel_parse_time(&millis, text, err));
  PM_TRY(pm_travel_to_time(out, branch, millis, err));
  return *out != NULL ? PAIMON_OK
                      : pm_fail(err, PAIMON_NOT_FOUND,
                                "'%s' has no snapshot as early as %s; its $snapshots has their "
                                "times, and a number counts as milliseconds",
                                branch->path, text);
}

static paimon_status by_watermark(pm_snapshot **out, const pm_branch *branch, const char *text,
                                  paimon_error *err) {
  int64_t watermark;
  PM_TRY(parse_number(&watermark, text, "watermark", err));
  PM_TRY(bisect(out, &(int64_t){0}, branch, WATERMARK, PM_MAX(watermark, INT64_MIN + 1), err));
  return *out != NULL
             ? PAIMON_OK
             : pm_fail(err, PAIMON_NOT_FOUND, "'%s' has no snapshot whose watermark has reached %s",
                       branch->path, text);
}

static paimon_status by_version(pm_snapshot **out, const pm_branch *branch, const char *text,
                                paimon_error *err) {
  static const char prefix[] = "watermark-";
  const paimon_status status = pm_branch_tag(out, branch, text, err);
  if (status != PAIMON_NOT_FOUND) {
    return status;
  }
  if (strncmp(text, prefix, sizeof prefix - 1) == 0) {
    return by_watermark(out, branch, text + sizeof prefix - 1, err);
  }
  return text[strspn(text, "0123456789")] == 0 ? by_id(out, branch, text, err) : status;
}

bool pm_travel_names_a_start(const pm_options *options) {
  return pm_opt_is(options, PM_OPT_SCAN_MODE, "from-snapshot") ||
         pm_opt_is(options, PM_OPT_SCAN_MODE, "from-timestamp");
}

paimon_status pm_travel(pm_snapshot **out, const pm_branch *branch, const pm_options *options,
                        paimon_error *err) {
  static const struct way {
    pm_option_id id;
    paimon_status (*find)(pm_snapshot **, const pm_branch *, const char *, paimon_error *);
  } ways[] = {{PM_OPT_SCAN_SNAPSHOT_ID, by_id},      {PM_OPT_SCAN_TAG_NAME, pm_branch_tag},
              {PM_OPT_SCAN_TIMESTAMP, by_time},      {PM_OPT_SCAN_TIMESTAMP_MILLIS, by_time},
              {PM_OPT_SCAN_WATERMARK, by_watermark}, {PM_OPT_SCAN_VERSION, by_version}};
  const struct way *chosen = NULL;
  *out = NULL;
  for (const struct way *way = ways; way < ways + PM_COUNT(ways); way++) {
    if (pm_opt_given(options, way->id) != NULL) {
      if (chosen != NULL) {
        return pm_invalid(err, "options '%s' and '%s' each choose a snapshot; give only one",
                          pm_opt_setting(options, chosen->id).key,
                          pm_opt_setting(options, way->id).key);
      }
      chosen = way;
    }
  }
  return chosen == NULL ? PAIMON_OK
                        : chosen->find(out, branch, pm_opt_given(options, chosen->id), err);
}
