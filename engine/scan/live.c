#include "engine/scan/live.h"

#include <inttypes.h>

typedef struct gathering {
  pm_live *live;
  const pm_store *store;
  const pm_live_filter *filter;
  pm_map deleted; /* By identity. */
  pm_buffer scratch;
} gathering;

static paimon_status identity_of(pm_slice *out, gathering *g, const pm_entry *entry,
                                 paimon_error *err) {
  g->scratch.size = 0;
  pm_entry_identity(&g->scratch, entry);
  *out = pm_buffer_slice(&g->scratch);
  return pm_buffer_check(&g->scratch, err);
}

static paimon_status add_entries(gathering *g, const pm_manifest *manifest, paimon_error *err) {
  for (size_t i = 0; i < manifest->count; i++) {
    const pm_live_file file = {.entry = PM_ITEMS(manifest->lines, pm_entry) + i,
                               .ordinal = g->live->next_ordinal + (int64_t)i};
    bool wanted = true;
    if (g->filter != NULL) {
      PM_TRY(g->filter->entry(&wanted, file.entry, g->filter->context, err));
    }
    if (wanted && file.entry->deletes) {
      pm_slice identity;
      PM_TRY(identity_of(&identity, g, file.entry, err));
      PM_TRY(pm_map_put(&g->deleted, identity, 0, err));
    } else if (wanted) {
      pm_buffer_append(&g->live->files, &file, sizeof file);
    }
  }
  return pm_buffer_check(&g->live->files, err);
}

static paimon_status add_manifest(gathering *g, const pm_manifest_meta *meta, paimon_error *err) {
  const int64_t lines = meta->added + meta->deleted;
  bool wanted = true;
  if (g->live->next_ordinal + lines >= (int64_t)1 << (63 - PM_POSITION_BITS)) {
    return pm_unsupported(err, "'%s' lists more than 2^%d files", g->store->path,
                          63 - PM_POSITION_BITS);
  }
  if (g->filter != NULL) {
    PM_TRY(g->filter->manifest(&wanted, meta, g->filter->context, err));
  }
  if (wanted) {
    pm_manifest *manifest;
    PM_TRY(pm_manifest_load(&manifest, g->store, PM_MANIFEST_ENTRIES, meta->file, err));
    PM_TRY(pm_hold(&g->live->manifests, manifest, err));
    if ((int64_t)manifest->count != lines) {
      return pm_corrupt(err,
                        "manifest '%s/manifest/%s' has %zu lines, but its list records %" PRId64,
                        g->store->path, meta->file.name, manifest->count, lines);
    }
    PM_TRY(add_entries(g, manifest, err));
  }
  g->live->next_ordinal += lines;
  return PAIMON_OK;
}

static paimon_status add_list(gathering *g, pm_manifest_name name, paimon_error *err) {
  pm_manifest *list;
  paimon_status status = pm_manifest_load(&list, g->store, PM_MANIFEST_LIST, name, err);
  for (size_t i = 0; status == PAIMON_OK && i < list->count; i++) {
    status = add_manifest(g, PM_ITEMS(list->lines, pm_manifest_meta) + i, err);
  }
  pm_release(list);
  return status;
}

static paimon_status drop_deleted(gathering *g, size_t first, paimon_error *err) {
  pm_live_file *files = PM_ITEMS(g->live->files, pm_live_file);
  size_t kept = first;
  for (size_t i = first; i < pm_live_count(g->live); i++) {
    pm_slice identity;
    PM_TRY(identity_of(&identity, g, files[i].entry, err));
    if (pm_map_get(&g->deleted, identity) == PM_ABSENT) {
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
  for (size_t i = 0; status == PAIMON_OK && i < count; i++) {
    status = add_list(&g, lists[i], err);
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
    return PAIMON_OK;
  }
  gathering g = {.live = live, .store = store, .filter = filter};
  PM_TRY(pm_hold(&live->manifests, pm_retain(store->listing), err));
  return add_entries(&g, store->listing, err);
}

/* Finds vectors by the name of their data file, which is unique within a table. */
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
  for (size_t i = first; status == PAIMON_OK && i < pm_live_count(live); i++) {
    const char *name = PM_ITEMS(live->files, pm_live_file)[i].entry->file.name;
    status = pm_map_put(&by_name, pm_slice_of(name), i, err);
  }
  for (size_t i = 0; status == PAIMON_OK && i < index->count; i++) {
    const pm_index_entry *entry = PM_ITEMS(index->lines, pm_index_entry) + i;
    if (!entry->deletes && strcmp(entry->type, "DELETION_VECTORS") == 0) {
      status = attach_vectors(live, &by_name, entry, err);
    }
  }
  pm_map_release(&by_name);
  return status;
}

void pm_live_release(pm_live *live) {
  pm_buffer_release(&live->files);
  pm_held_release(&live->manifests);
}
