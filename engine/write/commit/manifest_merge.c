/* Merges small manifests, so that a snapshot has few manifests and few entries for deleted
 * files. */
#include "engine/meta/history/generations.h"
#include "engine/meta/manifest/entry_names.h"
#include "engine/write/commit/manifest_writer.h"

static int64_t entry_count(const pm_manifest_meta *meta) {
  return meta->added + meta->deleted;
}

/* Returns the position of the first manifest to merge, or `count` for none. An older manifest is
 * included only if it is not much longer than all later ones together, so that each entry is
 * rewritten a logarithmic number of times. All are merged once half of the added files are
 * deleted. */
static size_t choose_start(const pm_manifest_meta *metas, size_t count, int64_t target_size,
                           int64_t least) {
  size_t small = 0;
  while (small < count && metas[count - 1 - small].file.size < target_size) {
    small++;
  }
  if (small < 2 || (int64_t)small < least) {
    return count;
  }
  int64_t added = 0;
  int64_t deleted = 0;
  for (size_t i = 0; i < count; i++) {
    added += metas[i].added;
    deleted += metas[i].deleted;
  }
  if (deleted >= added - deleted) {
    return 0;
  }
  size_t start = count;
  for (int64_t entries = 0; count - start < small; entries += entry_count(&metas[--start])) {
    if (count - start > small / 2 && entry_count(&metas[start - 1]) > 2 * entries) {
      break;
    }
  }
  return start;
}

typedef struct merger {
  pm_held manifests;
  pm_buffer entries;
  pm_buffer identity;
  pm_map deletes; /* From each deleted file to whether its ADD is among the entries too. */
} merger;

/* Drops each ADD together with its DELETE. A DELETE whose ADD lies in an earlier manifest stays. */
static paimon_status cancel_pairs(merger *m, paimon_error *err) {
  pm_entry *entries = PM_ITEMS(m->entries, pm_entry);
  const size_t count = PM_ITEM_COUNT(m->entries, pm_entry);
  for (size_t i = 0; i < count; i++) {
    if (entries[i].deletes) {
      PM_TRY(pm_entry_name(&m->identity, &entries[i], err));
      PM_TRY(pm_map_put(&m->deletes, pm_buffer_slice(&m->identity), false, err));
    }
  }
  for (size_t i = 0; i < count; i++) {
    PM_TRY(pm_entry_name(&m->identity, &entries[i], err));
    if (!entries[i].deletes &&
        pm_map_get(&m->deletes, pm_buffer_slice(&m->identity)) != PM_ABSENT) {
      PM_TRY(pm_map_put(&m->deletes, pm_buffer_slice(&m->identity), true, err));
    }
  }
  size_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    PM_TRY(pm_entry_name(&m->identity, &entries[i], err));
    if (pm_map_get(&m->deletes, pm_buffer_slice(&m->identity)) != true) {
      entries[kept++] = entries[i];
    }
  }
  m->entries.size = kept * sizeof *entries;
  return PAIMON_OK;
}

static paimon_status merge_from(merger *m, pm_buffer *metas, size_t start, pm_changes *changes,
                                const pm_store *store, paimon_error *err) {
  for (size_t i = start; i < PM_ITEM_COUNT(*metas, pm_manifest_meta); i++) {
    const pm_manifest_meta *meta = PM_ITEMS(*metas, pm_manifest_meta) + i;
    pm_manifest *manifest;
    PM_TRY(pm_manifest_load(&manifest, store, PM_MANIFEST_ENTRIES, meta->file, err));
    PM_TRY(pm_hold(&m->manifests, manifest, err));
    if ((int64_t)manifest->count != entry_count(meta)) {
      return pm_corrupt(err,
                        "manifest '%s/manifest/%s' does not have the lines that its list records",
                        store->path, meta->file.name);
    }
    pm_buffer_append(&m->entries, manifest->lines.data, manifest->lines.size);
  }
  PM_TRY(pm_buffer_check(&m->entries, err));
  PM_TRY(cancel_pairs(m, err));
  metas->size = start * sizeof(pm_manifest_meta);
  return pm_manifests_write(metas, changes, store, PM_ITEMS(m->entries, pm_entry),
                            PM_ITEM_COUNT(m->entries, pm_entry), err);
}

/* Tells whether a manifest can be merged. It cannot if it has fields that we would lose, or if a
 * REPLACE TABLE has since changed the partition types, which we need to compute its bounds. */
static paimon_status can_rewrite(bool *out, const pm_store *store, const pm_manifest_meta *meta,
                                 paimon_error *err) {
  bool unknown;
  PM_TRY(pm_manifest_has_unknown_fields(&unknown, store, PM_MANIFEST_ENTRIES, meta->file, err));
  PM_TRY(pm_store_same_partition_types(out, store, meta->schema_id, err));
  *out = *out && !unknown;
  return PAIMON_OK;
}

paimon_status pm_manifests_merge(pm_buffer *metas, pm_changes *changes, const pm_store *store,
                                 paimon_error *err) {
  const pm_manifest_meta *items = PM_ITEMS(*metas, pm_manifest_meta);
  const size_t count = PM_ITEM_COUNT(*metas, pm_manifest_meta);
  int64_t target_size;
  int64_t least;
  PM_TRY(pm_opt_number(&target_size, &store->options, PM_OPT_MANIFEST_TARGET_FILE_SIZE, err));
  PM_TRY(pm_opt_number(&least, &store->options, PM_OPT_MANIFEST_MERGE_MIN_COUNT, err));
  bool write_only;
  bool skips;
  PM_TRY(pm_opt_flag(&write_only, &store->options, PM_OPT_WRITE_ONLY, err));
  PM_TRY(pm_opt_flag(&skips, &store->options, PM_OPT_MANIFEST_MERGE_SKIP_ON_WRITE_ONLY, err));
  if (write_only && skips) {
    return PAIMON_OK;
  }
  const size_t wanted = choose_start(items, count, target_size, least);
  size_t start = count;
  for (; start > wanted; start--) {
    bool can;
    PM_TRY(can_rewrite(&can, store, &items[start - 1], err));
    if (!can) {
      break;
    }
  }
  if (count - start < 2) {
    return PAIMON_OK;
  }
  merger m = {0};
  const paimon_status status = merge_from(&m, metas, start, changes, store, err);
  pm_held_release(&m.manifests);
  pm_buffer_release(&m.entries);
  pm_buffer_release(&m.identity);
  pm_map_release(&m.deletes);
  return status;
}
