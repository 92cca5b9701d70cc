#include "engine/scan/repeats.h"

static bool is_named_as_first(const pm_data_file *file) {
  const char *dash = strrchr(file->name, '-');
  return dash != NULL && dash[1] == '0' && dash[2] == '.';
}

/* How many of the file's sequence numbers no record has. */
static pm_int128 unused_numbers(const pm_data_file *file) {
  return (pm_int128)file->max_sequence - file->min_sequence + 1 - file->rows;
}

bool pm_could_repeat_keys(const pm_live_file *live) {
  const pm_data_file *file = &live->entry->file;
  return pm_is_flushed(live) && unused_numbers(file) != 0 && is_named_as_first(file);
}

bool pm_is_likely_to_repeat_keys(const pm_store *store, const pm_live_file *live, pm_run bucket) {
  const pm_data_file *file = &live->entry->file;
  /* With sequence.snapshot-ordering, these numbers are snapshot ids, and show nothing. */
  if (store->settings.snapshot_ordering || !pm_could_repeat_keys(live)) {
    return false;
  }
  /* If pypaimon writes one buffer as several files, the first file's range of sequence numbers
   * covers them all. So it has many unused numbers, and the next "-0" file starts at its last. */
  bool likely = unused_numbers(file) <= 1;
  for (size_t i = 0; !likely && i < bucket.count; i++) {
    const pm_data_file *other = &bucket.files[i].entry->file;
    likely = other != file && other->min_sequence == file->max_sequence && is_named_as_first(other);
  }
  return likely;
}
