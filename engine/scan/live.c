#include "engine/scan/live.h"

#include <inttypes.h>

#include "engine/meta/history/generations.h"
#include "engine/meta/manifest/entry_names.h"

/* How many manifests, or lists of them, are loaded at a time. */
enum { LOADED_AT_ONCE = 32 };

typedef struct gathering {
  pm_live *live;
  const pm_store *store;
  const pm_live_filter *filter;
  pm_map deleted; /* The names (pm_entry_name) of the files that some entry deletes. */
  pm_buffer scratch;
  pm_manifest_name chosen[LOADED_AT_ONCE];
  pm_range ordinals[LOADED_AT_ONCE]; /* The ordinals of each chosen manifest's entries. */
  size_t chosen_count;
} gathering;

static paimon_status add_entries(gathering *g, const pm_manifest *manifest, int64_t first_ordinal,
                                 paimon_error *err) {
  for (size_t i = 0; i < manifest->count; i++) {
    const pm_live_file file = {.entry = PM_ITEMS(manifest->lines, pm_entry) + i,
                               .ordinal = first_ordinal + pm_manifest_line_number(manifest, i)};
    bool wanted = true;
    if (g->filter != NULL) {
      PM_TRY(g->filter->entry(&wanted, file.entry, g->filter->context, err));
    }
    if (wanted && file.entry->deletes) {
      PM_TRY(pm_entry_name(&g->scratch, file.entry, err));
      PM_TRY(pm_map_put(&g->deleted, pm_buffer_slice(&g->scratch), 0, err));
    } else if (wanted) {
      pm_buffer_append(&g->live->files, &file, sizeof file);
    }
  }
  return pm_buffer_check(&g->live->files, err);
}

static paimon_status add_chosen(gathering *g, paimon_error *err) {
  pm_manifest *loaded[LOADED_AT_ONCE] = {0};
  const size_t count = g->chosen_count;
  g->chosen_count = 0;
  const pm_partition_prefilter prefilter =
      g->filter != NULL ? (pm_partition_prefilter){g->filter->partition, g->filter->context}
                        : (pm_partition_prefilter){0};
  paimon_status status;
  PM_STEP(pm_manifests_load(loaded, g->store, PM_MANIFEST_ENTRIES, g->chosen, count,
                            prefilter.test != NULL ? &prefilter : NULL, err));
  for (size_t i = 0; i < count; i++) {
    const pm_range lines = g->ordinals[i];
    const size_t stored = loaded[i]->count + loaded[i]->left_out;
    if ((int64_t)stored != lines.end - lines.start) {
      PM_STEP(pm_corrupt(err,
                         "manifest '%s/manifest/%s' has %zu lines, but its list records %" PRId64,
                         g->store->path, g->chosen[i].name, stored, lines.end - lines.start));
    }
    PM_STEP(pm_hold(&g->live->manifests, pm_retain(loaded[i]), err));
    PM_STEP(add_entries(g, loaded[i], lines.start, err));
  }

done:
  for (size_t i = 0; i < count; i++) {
    pm_release(loaded[i]);
  }
  return status;
}

static paimon_status choose_manifest(gathering *g, const pm_manifest_meta *meta,
                                     paimon_error *err) {
  const pm_range lines = {g->live->next_ordinal,
                          g->live->next_ordinal + meta->added + meta->deleted};
  bool wanted = true;
  if (lines.end >= (int64_t)1 << (63 - PM_POSITION_BITS)) {
    return pm_unsupported(err, "'%s' lists more than 2^%d files", g->store->path,
                          63 - PM_POSITION_BITS);
  }
  if (g->filter != NULL) {
    PM_TRY(g->filter->manifest(&wanted, meta, g->filter->context, err));
  }
  if (!wanted && meta->deleted > 0) {
    /* The filter misreads the statistics of a manifest whose partition columns had other types. If
     * we skipped it, we could miss an entry that deletes a file, and list that file as live. */
    bool same;
    PM_TRY(pm_store_same_partition_types(&same, g->store, meta->schema_id, err));
    wanted = !same;
  }
  g->live->next_ordinal = lines.end;
  if (wanted) {
    g->chosen[g->chosen_count] = meta->file;
    g->ordinals[g->chosen_count++] = lines;
  }
  return g->chosen_count == LOADED_AT_ONCE ? add_chosen(g, err) : PAIMON_OK;
}

static paimon_status add_lists(gathering *g, const pm_manifest_name *names, size_t count,
                               paimon_error *err) {
  pm_manifest *lists[LOADED_AT_ONCE] = {0};
  paimon_status status;
  PM_STEP(pm_manifests_load(lists, g->store, PM_MANIFEST_LIST, names, count, NULL, err));
  for (size_t i = 0; i < count; i++) {
    for (size_t line = 0; line < lists[i]->count; line++) {
      PM_STEP(choose_manifest(g, PM_ITEMS(lists[i]->lines, pm_manifest_meta) + line, err));
    }
  }
  status = add_chosen(g, err);

done:
  for (size_t i = 0; i < count; i++) {
    pm_release(lists[i]);
  }
  return status;
}

static paimon_status drop_deleted(gathering *g, size_t first, paimon_error *err) {
  pm_live_file *files = PM_ITEMS(g->live->files, pm_live_file);
  size_t kept = first;
  for (size_t i = first; i < pm_live_count(g->live); i++) {
    PM_TRY(pm_entry_name(&g->scratch, files[i].entry, err));
    if (pm_map_get(&g->deleted, pm_buffer_slice(&g->scratch)) == PM_ABSENT) {
      files[kept++] = files[i];
    }
  }
  g->live->files.size = kept * sizeof *files;
  return PAIMON_OK;
}

paimon_status pm_live_add_lists(pm_live *live, const pm_store *store, const pm_manifest_name *lists,
                                size_t count, const pm_live_filter *filter, paimon_error *err) {
  gathering g = {.live = live, .store = store, .filter = filter};
  const size_t first = pm_live_count(live);
  paimon_status status = PAIMON_OK;
  for (size_t i = 0; status == PAIMON_OK && i < count; i += LOADED_AT_ONCE) {
    status = add_lists(&g, lists + i, PM_MIN(count - i, (size_t)LOADED_AT_ONCE), err);
  }
  if (status == PAIMON_OK && g.deleted.count > 0) {
    status = drop_deleted(&g, first, err);
  }
  pm_map_release(&g.deleted);
  pm_buffer_release(&g.scratch);
  return status;
}

paimon_status pm_live_add_snapshot(pm_live *live, const pm_store *store,
                                   const pm_snapshot *snapshot, const pm_live_filter *filter,
                                   paimon_error *err) {
  if (snapshot != NULL) {
    const pm_manifest_name lists[] = {snapshot->base, snapshot->delta};
    return pm_live_add_lists(live, store, lists, PM_COUNT(lists), filter, err);
  }
  if (store->listing == NULL) {
    return pm_store_check_intact(store, err);
  }
  gathering g = {.live = live, .store = store, .filter = filter};
  PM_TRY(pm_hold(&live->manifests, pm_retain(store->listing), err));
  return add_entries(&g, store->listing, live->next_ordinal, err);
}

/* Gives each deletion vector in `entry` to its data file. File names are unique within a table, so
 * the name is enough to find it. */
static paimon_status attach_vectors(pm_live *live, const pm_map *by_name,
                                    const pm_index_entry *entry, paimon_error *err) {
  for (size_t i = 0; i < entry->range_count; i++) {
    const size_t at = pm_map_get(by_name, pm_slice_of(entry->ranges[i].data_file));
    if (at == PM_ABSENT) {
      continue;
    }
    pm_live_file *file = PM_ITEMS(live->files, pm_live_file) + at;
    if (file->deletion_file != NULL) {
      return pm_corrupt(err, "'%s' has two deletion vectors", file->entry->file.name);
    }
    file->deletion_file = entry;
    file->deletion_range = &entry->ranges[i];
  }
  return PAIMON_OK;
}

paimon_status pm_live_find_deletions(pm_live *live, size_t first, const pm_store *store,
                                     const pm_snapshot *snapshot, paimon_error *err) {
  if (!store->settings.deletion_vectors || snapshot == NULL || first == pm_live_count(live)) {
    return PAIMON_OK;
  }
  pm_manifest *index;
  PM_TRY(pm_manifest_load(&index, store, PM_MANIFEST_INDEX, snapshot->index, err));
  PM_TRY(pm_hold(&live->manifests, index, err));
  pm_map by_name = {0};
  paimon_status status = PAIMON_OK;
  for (size_t i = first; i < pm_live_count(live); i++) {
    const char *name = PM_ITEMS(live->files, pm_live_file)[i].entry->file.name;
    PM_STEP(pm_map_put(&by_name, pm_slice_of(name), i, err));
  }
  for (size_t i = 0; i < index->count; i++) {
    const pm_index_entry *entry = PM_ITEMS(index->lines, pm_index_entry) + i;
    if (!entry->deletes && strcmp(entry->type, "DELETION_VECTORS") == 0) {
      PM_STEP(attach_vectors(live, &by_name, entry, err));
    }
  }

done:
  pm_map_release(&by_name);
  return status;
}

paimon_status pm_live_add_state(pm_live *live, const pm_store *store, const pm_snapshot *snapshot,
                                const pm_live_filter *filter, paimon_error *err) {
  const size_t first = pm_live_count(live);
  PM_TRY(pm_live_add_snapshot(live, store, snapshot, filter, err));
  return pm_live_find_deletions(live, first, store, snapshot, err);
}

/* Whether `other`, the same file in another snapshot, may have deleted rows that `file` has not. */
static bool may_delete_more(const pm_live_file *other, const pm_live_file *file) {
  return other->deletion_file != NULL &&
         (file->deletion_file == NULL ||
          strcmp(other->deletion_file->name, file->deletion_file->name) != 0 ||
          other->deletion_range->offset != file->deletion_range->offset);
}

paimon_status pm_live_drop_common(pm_live *live, size_t *boundary, bool by_row, paimon_error *err) {
  pm_live_file *files = PM_ITEMS(live->files, pm_live_file);
  const size_t earlier_count = *boundary;
  pm_map earlier = {0}; /* From a file's name to its index, and the same for the later snapshot. */
  pm_map later = {0};
  pm_buffer name = {0};
  paimon_status status = PAIMON_OK;
  for (size_t i = 0; i < pm_live_count(live); i++) {
    PM_STEP(pm_entry_name(&name, files[i].entry, err));
    PM_STEP(pm_map_put(i < earlier_count ? &earlier : &later, pm_buffer_slice(&name), i, err));
  }
  for (size_t i = 0; i < pm_live_count(live); i++) {
    PM_STEP(pm_entry_name(&name, files[i].entry, err));
    const size_t same = pm_map_get(i < earlier_count ? &later : &earlier, pm_buffer_slice(&name));
    if (same != PM_ABSENT && by_row && may_delete_more(&files[same], &files[i])) {
      files[i].only_file = files[same].deletion_file;
      files[i].only_range = files[same].deletion_range;
    } else if (same != PM_ABSENT) {
      files[i].entry = NULL;
    }
  }
  size_t kept = 0;
  for (size_t i = 0; i < pm_live_count(live); i++) {
    if (files[i].entry != NULL) {
      files[kept++] = files[i];
    } else if (i < earlier_count) {
      --*boundary;
    }
  }
  live->files.size = kept * sizeof *files;

done:
  pm_buffer_release(&name);
  pm_map_release(&earlier);
  pm_map_release(&later);
  return status;
}

int pm_live_file_by_ordinal(const void *a, const void *b) {
  return PM_ORDER(((const pm_live_file *)a)->ordinal, ((const pm_live_file *)b)->ordinal);
}

const pm_live_file *pm_live_file_find(const pm_buffer *files, int64_t ordinal) {
  return files->size == 0 ? NULL
                          : bsearch(&(pm_live_file){.ordinal = ordinal}, files->data,
                                    PM_ITEM_COUNT(*files, pm_live_file), sizeof(pm_live_file),
                                    pm_live_file_by_ordinal);
}

void pm_live_release(pm_live *live) {
  pm_buffer_release(&live->files);
  pm_held_release(&live->manifests);
}
