#include "engine/scan/repeats.h"

static bool is_named_as_first(const pm_data_file *file) {
  const char *dash = strrchr(file->name, '-');
  return dash != NULL && dash[1] == '0' && dash[2] == '.';
}

/* How many numbers in the file's range of sequence numbers belong to none of its records. */
static pm_int128 unused_numbers(const pm_data_file *file) {
  return (pm_int128)file->max_sequence - file->min_sequence + 1 - file->rows;
}

bool pm_could_repeat_keys(const pm_live_file *live) {
  const pm_data_file *file = &live->entry->file;
  return pm_is_flushed(live) && unused_numbers(file) != 0 && is_named_as_first(file);
}

bool pm_could_precede_range(const pm_data_file *file) {
  return file->source != PM_SOURCE_COMPACT && is_named_as_first(file) &&
         (file->rows == 1 || unused_numbers(file) != 0);
}

bool pm_is_likely_to_repeat_keys(const pm_store *store, const pm_live_file *live, pm_run bucket) {
  const pm_data_file *file = &live->entry->file;
  /* With sequence.snapshot-ordering, sequence numbers are snapshot ids, so gaps prove nothing. */
  if (store->settings.snapshot_ordering || !pm_could_repeat_keys(live)) {
    return false;
  }
  /* A pypaimon file normally has one unused number. It has more if one buffer became several files,
   * since the first one's range covers them all. The next "-0" file then starts at its end. */
  bool likely = unused_numbers(file) <= 1;
  for (size_t i = 0; !likely && i < bucket.count; i++) {
    const pm_data_file *other = &bucket.files[i].entry->file;
    likely = other != file && other->min_sequence == file->max_sequence && is_named_as_first(other);
  }
  return likely;
}
