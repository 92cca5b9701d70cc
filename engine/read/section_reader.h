/* Turns the sections (engine/scan/section.h) of one store into streams that can run in parallel. */
#pragma once

#include "engine/read/file/open_file.h"
#include "engine/read/merge/merge_stream.h"

/* A reader of sections. The struct must not move in memory while its streams exist. */
typedef struct pm_section_reader {
  const pm_read *read;
  pm_read lone_files; /* The read for files that need no merge. It also drops retractions. */
  /* The same, but bypassing the cache. Files that are not cut into parts use it once
   * `cached_files_left` has counted down to 0, since caching more would evict the earlier ones. */
  pm_read later_files;
  size_t cached_files_left;
  pm_merging merging;
  const pm_section *section; /* The section to read next, or NULL once it has been started. */
  pm_open_file *large;       /* A file that is being cut into parts, or NULL. */
  size_t range;              /* The first range in `large->rows` that ends after `position`. */
  size_t group;              /* The row group at which the last cut was made. */
  int64_t position;          /* The row at which the next part starts. */
  int64_t rows_left;         /* At least as many as `large->rows` has from `position` on. */
  /* If not 0, parts get shorter towards the end of the read, so that this many threads that take
   * them in turn finish together. The read has about `rows_after` rows after this section. */
  size_t sharing_threads;
  int64_t rows_after;
} pm_section_reader;

/* Refuses a merge engine that is not supported, even if no section needs a merge. */
paimon_status pm_section_reader_init(pm_section_reader *out, pm_arena *arena, const pm_read *read,
                                     paimon_error *err);
void pm_section_reader_release(pm_section_reader *reader);

/* Whether the section is one file that needs no merge. Planning marks a single file for merging if
 * it may repeat a key (engine/scan/repeats.h), but its footer may show that it does not. */
paimon_status pm_section_is_plain(bool *out, const pm_store *store, const pm_section *section,
                                  paimon_error *err);

/* Estimates how many records a section has. The estimate is below 2^32, so that sums are safe. */
int64_t pm_section_likely_rows(const pm_section *section);

/* Gives the next stream of `reader->section`, which the caller sets, or NULL after the last. The
 * section's rows are those of its streams, one after another. */
paimon_status pm_section_reader_next(pm_stream **out, pm_section_reader *reader, paimon_error *err);
