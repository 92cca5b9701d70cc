#include "engine/upkeep/clean/known_tags.h"

#include <inttypes.h>
#include <xxhash.h>

#include "engine/data/text/calendar.h"
#include "engine/io/local.h"
#include "engine/meta/history/tag.h"

void pm_known_tags_clear(pm_known_tags *known) {
  pm_map_release(&known->tags);
  pm_buffer_release(&known->deadlines);
  pm_map_release(&known->needed);
  pm_map_release(&known->visited);
}

static void clear_object(void *self) {
  pm_known_tags_clear(self);
}

static pm_cache_key key_of(const pm_sweep *sweep) {
  const XXH128_hash_t path = XXH3_128bits(sweep->store->path, strlen(sweep->store->path));
  return (pm_cache_key){.file = {path.low64, path.high64}, .kind = PM_CACHED_TAGS};
}

void pm_known_tags_take(pm_sweep *sweep) {
  sweep->known_tags = pm_cache_take(sweep->store->context->cache, key_of(sweep));
  if (sweep->known_tags == NULL) {
    sweep->known_tags = pm_object_new(sizeof *sweep->known_tags, clear_object);
  }
}

static size_t size_of(const pm_map *map) {
  enum { SLOT_BYTES = 32 };
  return map->capacity * SLOT_BYTES + map->keys.size;
}

void pm_known_tags_give_up(pm_sweep *sweep, bool keeps) {
  const pm_known_tags *known = sweep->known_tags;
  if (keeps && known != NULL && known->tags.count > 0) {
    pm_cache_put(sweep->store->context->cache, key_of(sweep), known,
                 size_of(&known->tags) + size_of(&known->needed) + size_of(&known->visited));
  }
  pm_release(known);
  sweep->known_tags = NULL;
}

static paimon_status find_version(pm_listed_tag *tag, pm_sweep *sweep, const pm_branch *branch,
                                  const pm_directory_entry *entry, paimon_error *err) {
  const char *path = pm_sweep_path(sweep, branch, "tag", tag->name);
  PM_ALLOCATED(path);
  uint64_t identity[2];
  if (entry->version != NULL) {
    PM_ALLOCATED(tag->version = pm_arena_format(&sweep->arena, "%s %s", entry->version, path));
  } else if (pm_fs_is_local(branch->fs) && pm_local_identify(identity, path) == PAIMON_OK) {
    PM_ALLOCATED(tag->version =
                     pm_arena_format(&sweep->arena, "%" PRIx64 " %s", identity[0], path));
  } else {
    return PAIMON_OK;
  }
  const pm_known_tags *known = sweep->known_tags;
  const size_t at = pm_map_get(&known->tags, pm_slice_of(tag->version));
  tag->is_known = at != PM_ABSENT;
  if (tag->is_known) {
    tag->deadline = PM_ITEMS(known->deadlines, int64_t)[at];
  }
  return PAIMON_OK;
}

paimon_status pm_list_tags(pm_listed_tag **out, size_t *count, pm_sweep *sweep,
                           const pm_branch *branch, paimon_error *err) {
  static const char prefix[] = "tag-";
  const char *folder = pm_arena_format(&sweep->arena, "%s/tag", branch->path);
  PM_ALLOCATED(folder);
  pm_listing listing;
  PM_TRY(branch->fs->list(&listing, branch->fs, &sweep->arena, folder, err));
  PM_ALLOCATED(*out = PM_NEW(&sweep->arena, pm_listed_tag, listing.count));
  *count = 0;
  for (size_t i = 0; i < listing.count; i++) {
    const pm_directory_entry *entry = &listing.entries[i];
    if (strncmp(entry->name, prefix, strlen(prefix)) != 0) {
      continue;
    }
    pm_listed_tag *tag = &(*out)[(*count)++];
    *tag = (pm_listed_tag){.name = entry->name + strlen(prefix), .deadline = INT64_MIN};
    if (sweep->known_tags != NULL) {
      PM_TRY(find_version(tag, sweep, branch, entry, err));
    }
  }
  return PAIMON_OK;
}

static int64_t deadline_of(const pm_snapshot *tag) {
  pm_tag_term term;
  paimon_error ignored;
  if (pm_tag_term_of(&term, tag, &ignored) != PAIMON_OK) {
    return INT64_MIN; /* The search for expired tags then reads it, and reports the fault. */
  }
  if (term.created_millis < 0 || term.retained_nanos < 0) {
    return INT64_MAX;
  }
  const pm_int128 end = term.created_millis + term.retained_nanos / PM_NANOS_PER_MILLI;
  return (int64_t)PM_MIN(end, (pm_int128)INT64_MAX);
}

paimon_status pm_known_tags_add(pm_known_tags *known, const char *version, const pm_snapshot *tag,
                                paimon_error *err) {
  const int64_t deadline = deadline_of(tag);
  const size_t at = PM_ITEM_COUNT(known->deadlines, int64_t);
  PM_TRY(pm_buffer_push(&known->deadlines, &deadline, sizeof deadline, err));
  return pm_map_put(&known->tags, pm_slice_of(version), at, err);
}
