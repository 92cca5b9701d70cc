/* Finds the tags and consumers (saved positions of streaming readers) that are old enough to go. */
#include "engine/base/os/system.h"
#include "engine/data/text/calendar.h"
#include "engine/meta/history/consumer.h"
#include "engine/meta/history/tag.h"
#include "engine/upkeep/clean/expire.h"
#include "engine/upkeep/clean/known_tags.h"

/* Whether the file KIND/KIND-NAME is there, and was last written more than `millis` ago. */
static paimon_status is_older(bool *out, pm_sweep *sweep, const char *kind, const char *name,
                              pm_int128 millis, paimon_error *err) {
  const pm_fs *fs = sweep->branch->fs;
  const char *path = pm_sweep_path(sweep, sweep->branch, kind, name);
  PM_ALLOCATED(path);
  pm_path_info info;
  PM_TRY(fs->stat(&info, fs, path, err));
  *out = info.kind == PM_PATH_FILE && info.modified_millis + millis < pm_now_millis();
  return PAIMON_OK;
}

/* A tag stores its creation time without a time zone, so in another zone it can seem hours older
 * than it is. Unlike Java, we therefore also require that the tag's file is old enough. */
static paimon_status tag_has_expired(bool *out, pm_sweep *sweep, const char *name,
                                     paimon_error *err) {
  pm_snapshot *tag;
  pm_tag_term term;
  *out = false;
  PM_TRY(pm_branch_tag(&tag, sweep->branch, name, err));
  const paimon_status status = pm_tag_term_of(&term, tag, err);
  pm_release(tag);
  PM_TRY(pm_within(status, err, "tag '%s'", name));
  const pm_int128 millis = term.retained_nanos / PM_NANOS_PER_MILLI;
  return term.created_millis >= 0 && term.retained_nanos >= 0 &&
                 term.created_millis + millis < pm_wall_clock_millis()
             ? is_older(out, sweep, "tag", name, millis, err)
             : PAIMON_OK;
}

paimon_status pm_find_expired_tags(pm_names *out, pm_sweep *sweep, paimon_error *err) {
  bool enabled;
  *out = (pm_names){0};
  PM_TRY(pm_opt_flag(&enabled, &sweep->store->options, PM_OPT_TAG_TIME_EXPIRE_ENABLED, err));
  if (!enabled) {
    return PAIMON_OK;
  }
  pm_listed_tag *tags;
  size_t count;
  PM_TRY(pm_list_tags(&tags, &count, sweep, sweep->branch, err));
  PM_ALLOCATED(out->items = PM_NEW(&sweep->arena, const char *, count));
  if (sweep->known_tags != NULL) {
    sweep->listed_tags = tags;
    sweep->listed_tag_count = count;
  }
  const int64_t now = pm_wall_clock_millis();
  for (size_t i = 0; i < count; i++) {
    bool expired = false;
    if (tags[i].deadline < now) {
      PM_TRY(tag_has_expired(&expired, sweep, tags[i].name, err));
    }
    if (expired) {
      out->items[out->count++] = tags[i].name;
    }
  }
  return PAIMON_OK;
}

paimon_status pm_find_expired_consumers(pm_names *out, int64_t *needed, pm_sweep *sweep,
                                        paimon_error *err) {
  int64_t lifetime = -1;
  pm_names all;
  PM_TRY(pm_opt_number(&lifetime, &sweep->store->options, PM_OPT_CONSUMER_EXPIRATION_TIME, err));
  PM_TRY(pm_branch_names(&all, &sweep->arena, sweep->branch, "consumer", err));
  *out = (pm_names){all.items, 0};
  *needed = INT64_MAX;
  for (size_t i = 0; i < all.count; i++) {
    bool expired = false;
    int64_t next = INT64_MAX;
    if (lifetime >= 0) {
      PM_TRY(is_older(&expired, sweep, "consumer", all.items[i], lifetime, err));
    }
    if (expired) {
      out->items[out->count++] = all.items[i];
    } else {
      PM_TRY(pm_consumer_load(&next, sweep->branch, all.items[i], err));
    }
    *needed = PM_MIN(*needed, next);
  }
  return PAIMON_OK;
}
