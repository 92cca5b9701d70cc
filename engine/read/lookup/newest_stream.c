#include "engine/read/lookup/newest_stream.h"

#include "engine/read/file/file_stream.h"
#include "engine/read/lookup/lookup_rules.h"
#include "engine/scan/repeats.h"

/* One call goes through up to this many empty batches, which is about a page. A read that takes
 * many calls starts worker threads, and a lookup should not. */
enum { BATCHES_IN_A_STEP = 8 };

typedef struct newest_stream {
  pm_stream stream;
  pm_arena arena;
  const pm_read *read;
  pm_read input; /* The slots of `read` and the kind, filtered by the key alone. */
  pm_feed feed;
  const pm_live_file **files; /* Oldest first. */
  size_t left;                /* How many of `files` have not been opened. */
  const pm_merging *merging;
  const pm_section *section;
  /* A merge of the whole section, which takes over if a file may have the key twice. */
  pm_stream *merge;
} newest_stream;

static paimon_status newest_next(paimon_vector **out, pm_stream *stream, paimon_error *err) {
  newest_stream *s = (newest_stream *)stream;
  *out = NULL;
  if (s->merge != NULL) {
    return s->merge->next(out, s->merge, err);
  }
  if (s->feed.stream == NULL && s->left == 0) {
    return PAIMON_OK;
  }
  if (s->feed.stream == NULL) {
    PM_TRY(pm_run_stream_new(&s->feed.stream, &s->input, (pm_run){s->files[--s->left], 1}, err));
  }
  for (size_t i = 0; i < BATCHES_IN_A_STEP && s->feed.stream != NULL && pm_feed_left(&s->feed) == 0;
       i++) {
    PM_TRY(pm_feed_advance(&s->feed, err));
  }
  if (pm_feed_left(&s->feed) == 0) {
    return pm_batch_new(out, 0, 0, err);
  }
  const paimon_vector *record = s->feed.batch;
  if (record->length > 1 ||
      (pm_is_flushed(s->files[s->left]) && pm_file_stream_may_go_on(s->feed.stream))) {
    pm_feed_release(&s->feed);
    PM_TRY(pm_merge_runs(&s->merge, s->merging, s->section->runs, s->section->run_count, err));
    return pm_batch_new(out, 0, 0, err);
  }
  const paimon_vector *kinds = record->children[pm_read_position(&s->input, PM_SLOT_KIND)];
  const uint8_t keep = !pm_kind_retracts(PM_VALUES(kinds, int8_t)[0]);
  const paimon_status status = pm_read_finish(out, s->read, record, &keep, err);
  pm_feed_release(&s->feed);
  s->left = 0;
  return status;
}

static void newest_free(pm_stream *stream) {
  newest_stream *s = (newest_stream *)stream;
  pm_feed_release(&s->feed);
  pm_stream_free(s->merge);
  pm_arena_release(&s->arena);
  free(s);
}

/* Remote tables are left out: it is quicker to request all their files at once than one by one. */
static bool asks_for_one_key(const pm_merging *merging) {
  const pm_read *read = merging->read;
  const pm_store *store = read->store;
  bool one = pm_newest_wins(merging) && pm_has_plain_key(store) && !read->exact_kinds &&
             !store->branch.fs->remote && store->overlay == NULL;
  for (size_t i = 0; one && i < store->schema->key.count; i++) {
    one = pm_fixed_value(read->filter, pm_read_position(read, store->schema->key.items[i])) != NULL;
  }
  return one;
}

static int compare_ages(const void *a, const void *b) {
  return PM_ORDER((*(const pm_live_file *const *)a)->entry->file.min_sequence,
                  (*(const pm_live_file *const *)b)->entry->file.min_sequence);
}

/* Whether all records of each file are newer than those of the files before it. */
static bool have_distinct_ages(const newest_stream *s) {
  bool follow = true;
  for (size_t i = 0; follow && i < s->left; i++) {
    const pm_data_file *file = &s->files[i]->entry->file;
    follow = pm_file_keeps_keys(s->read->store, file) && file->min_sequence <= file->max_sequence &&
             (i == 0 || pm_file_is_older(s->files[i - 1], s->files[i]));
  }
  return follow;
}

static paimon_status prepare(newest_stream *s, const pm_merging *merging, const pm_section *section,
                             paimon_error *err) {
  size_t count = 0;
  for (size_t r = 0; r < section->run_count; r++) {
    count += section->runs[r].count;
  }
  PM_ALLOCATED(s->files = PM_NEW(&s->arena, const pm_live_file *, count));
  for (const pm_run *run = section->runs; run < section->runs + section->run_count; run++) {
    for (size_t f = 0; f < run->count; f++) {
      s->files[s->left++] = &run->files[f];
    }
  }
  qsort(s->files, count, sizeof *s->files, compare_ages);
  PM_TRY(pm_read_extend(&s->input, &s->arena, s->read, err));
  pm_read_add(&s->input, PM_SLOT_KIND);
  s->input.output_count = s->input.slot_count;
  s->input.filter = merging->input.filter;
  s->input.parts = merging->input.parts;
  return PAIMON_OK;
}

paimon_status pm_newest_stream_new(pm_stream **out, const pm_merging *merging,
                                   const pm_section *section, paimon_error *err) {
  *out = NULL;
  if (!asks_for_one_key(merging)) {
    return PAIMON_OK;
  }
  newest_stream *s = calloc(1, sizeof *s);
  PM_ALLOCATED(s);
  s->stream = (pm_stream){newest_next, newest_free};
  s->read = merging->read;
  s->merging = merging;
  s->section = section;
  const paimon_status status = prepare(s, merging, section, err);
  if (status == PAIMON_OK && have_distinct_ages(s)) {
    *out = &s->stream;
  } else {
    newest_free(&s->stream);
  }
  return status;
}
