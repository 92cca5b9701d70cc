/* Cuts the files of a bucket into sections: groups that can each be read without the others. */
#pragma once

#include "engine/scan/live.h"

/* A list of files. In a section of a primary-key table they are a sorted run: their keys ascend and
 * do not overlap. */
typedef struct pm_run {
  const pm_live_file *files;
  size_t count;
} pm_run;

static inline pm_run pm_run_of(const pm_buffer *files) {
  return (pm_run){PM_ITEMS(*files, pm_live_file), PM_ITEM_COUNT(*files, pm_live_file)};
}

/* The number of records in files of a Paimon table, deleted ones included. */
static inline int64_t pm_run_rows(pm_run files) {
  int64_t rows = 0;
  for (size_t i = 0; i < files.count; i++) {
    rows += files.files[i].entry->file.rows;
  }
  return rows;
}

typedef enum pm_section_mode {
  PM_SECTION_FILE,    /* One file, read as it is. */
  PM_SECTION_MERGE,   /* Sorted runs whose keys overlap, or one file that may repeat a key. */
  PM_SECTION_COLUMNS, /* One run of files that hold different columns of the same rows. */
  PM_SECTION_DIFF,    /* The difference between the first `before_runs` runs and the rest. */
} pm_section_mode;

typedef struct pm_section {
  pm_section_mode mode;
  const pm_run *runs;
  size_t run_count;
  size_t before_runs;
  pm_run files; /* The files of all its runs, run after run. */
} pm_section;

/* Sets `section->files` from its runs. */
paimon_status pm_section_list_files(pm_section *section, pm_arena *arena, paimon_error *err);

/* Replaces `*files` with a copy in `arena` that is sorted by `order`, a comparison for qsort. */
paimon_status pm_run_sort(pm_run *files, pm_arena *arena, int (*order)(const void *, const void *),
                          paimon_error *err);
/* Orders files by their first sequence number, and then by ordinal. */
int pm_live_file_by_sequence(const void *left, const void *right);

/* Arranges files into as few sorted runs as their keys allow, and appends those to `runs`, which
 * has room for a run for each file. */
paimon_status pm_runs_by_key(pm_run *runs, size_t *count, pm_arena *arena, const pm_schema *schema,
                             pm_run files, paimon_error *err);

/* Each of these appends to `sections`, a buffer of pm_section, for files of one bucket. The
 * sections point into `arena` and into the files that were given. */

/* A section for each file, in the order of their sequence numbers if `by_sequence`. */
paimon_status pm_sections_of_files(pm_buffer *sections, pm_arena *arena, pm_run files,
                                   bool by_sequence, paimon_error *err);
/* Sections in key order, in which files whose keys overlap are together. `unfiltered` has all the
 * bucket's files, and `files` those that a filter on the key has not ruled out. */
paimon_status pm_sections_by_key(pm_buffer *sections, pm_arena *arena, const pm_store *store,
                                 pm_run files, pm_run unfiltered, paimon_error *err);
/* Sections in the order of row ids, in which files whose row ids overlap are together. */
paimon_status pm_sections_by_row_id(pm_buffer *sections, pm_arena *arena, pm_run files,
                                    paimon_error *err);
/* One section: the difference between two sets of files. */
paimon_status pm_sections_of_diff(pm_buffer *sections, pm_arena *arena, const pm_schema *schema,
                                  pm_run before, pm_run after, paimon_error *err);
