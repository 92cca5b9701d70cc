#include "engine/io/listing.h"

paimon_status pm_listing_add(paimon_listing *listing, pm_slice name, pm_directory_entry entry,
                             paimon_error *err) {
  if (name.size == 0 || pm_slice_is(name, ".") || pm_slice_is(name, "..")) {
    return PAIMON_OK;
  }
  PM_ALLOCATED(entry.name = pm_arena_copy(listing->arena, name.data, name.size));
  pm_buffer_append(&listing->entries, &entry, sizeof entry);
  return pm_buffer_check(&listing->entries, err);
}

/* In an object store a directory and a file can share a name; the directory comes first. */
static int by_name(const void *a, const void *b) {
  const pm_directory_entry *left = a;
  const pm_directory_entry *right = b;
  const int order = strcmp(left->name, right->name);
  return order != 0 ? order : right->is_directory - left->is_directory;
}

static paimon_status sort_entries(pm_listing *out, const paimon_listing *listing,
                                  paimon_error *err) {
  const size_t count = PM_ITEM_COUNT(listing->entries, pm_directory_entry);
  PM_TRY(pm_buffer_check(&listing->entries, err));
  PM_ALLOCATED(out->entries =
                   pm_arena_copy(listing->arena, listing->entries.data, listing->entries.size));
  qsort(out->entries, count, sizeof *out->entries, by_name);
  for (size_t i = 0; i < count; i++) {
    if (i == 0 || strcmp(out->entries[i].name, out->entries[out->count - 1].name) != 0) {
      out->entries[out->count++] = out->entries[i];
    }
  }
  return PAIMON_OK;
}

paimon_status pm_listing_finish(pm_listing *out, paimon_listing *listing, paimon_status status,
                                paimon_error *err) {
  *out = (pm_listing){0};
  if (status == PAIMON_OK) {
    status = sort_entries(out, listing, err);
  }
  pm_buffer_release(&listing->entries);
  return status;
}
