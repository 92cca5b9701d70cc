/* Turns the sections of one store into streams that can run side by side. */
#pragma once

#include "engine/read/file/open_file.h"
#include "engine/read/merge/merge_stream.h"

/* It must stay in place while its streams live. */
typedef struct pm_section_reader {
  const pm_read *read;
  pm_read lone_files; /* `read`, and it drops the retractions of a file that is not merged. */
  /* The same, once so many small files have been read that caching more would only flush it. */
  pm_read later_files;
  size_t cached_files_left;
  pm_merging merging;
  const pm_section *section; /* The current one, until it has given its streams. */
  pm_open_file *large;       /* A file that is being cut into pieces. */
  size_t range;              /* The first of its ranges that has rows from `position` on. */
  size_t group;
  int64_t position;
} pm_section_reader;

/* Refuses a merge engine that we lack, even if no section would need it. */
paimon_status pm_section_reader_init(pm_section_reader *out, pm_arena *arena, const pm_read *read,
                                     paimon_error *err);
void pm_section_reader_release(pm_section_reader *reader);

/* Whether the section is one file that can be read as it is. Planning has a file merged on its own
 * if it may repeat a key, which the file's footer can still rule out. */
paimon_status pm_section_is_plain(bool *out, const pm_section_reader *reader,
                                  const pm_section *section, paimon_error *err);

/* The next stream of `reader->section`, which the caller sets; NULL when it has no more. The rows
 * are those of its streams, in order. */
paimon_status pm_section_reader_next(pm_stream **out, pm_section_reader *reader, paimon_error *err);
