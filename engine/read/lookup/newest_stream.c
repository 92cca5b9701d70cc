#include "engine/read/lookup/newest_stream.h"

#include "engine/read/file/file_stream.h"
#include "engine/read/lookup/probe.h"
#include "engine/scan/repeats.h"

/* One call of `next` skips up to this many empty batches, which is about a page. Otherwise a lookup
 * by key could take so many calls that the pipeline would start worker threads. */
enum { BATCHES_IN_A_STEP = 8 };

typedef struct newest_stream {
  pm_stream stream;
  pm_arena arena;
  const pm_read *read;
  pm_read input; /* The slots of `read` and the kind, filtered by the key alone. */
  pm_feed feed;
  pm_run files; /* Oldest first. */
  size_t left;  /* How many of `files` have not been opened. */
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
    PM_TRY(pm_run_stream_new(&s->feed.stream, &s->input, (pm_run){&s->files.files[--s->left], 1},
                             err));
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
      (pm_is_flushed(&s->files.files[s->left]) && pm_file_stream_may_go_on(s->feed.stream))) {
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

/* False for a remote table, where it is quicker to request all files at once than one by one. */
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

/* Whether all records of each file are newer than those of the files before it. */
static bool have_distinct_ages(const pm_store *store, pm_run files) {
  bool distinct = true;
  for (size_t i = 0; distinct && i < files.count; i++) {
    const pm_data_file *file = &files.files[i].entry->file;
    distinct = pm_file_keeps_keys(store, file) && file->min_sequence <= file->max_sequence &&
               (i == 0 || pm_file_is_older(&files.files[i - 1], &files.files[i]));
  }
  return distinct;
}

static paimon_status prepare(newest_stream *s, paimon_error *err) {
  PM_TRY(pm_run_sort(&s->files, &s->arena, pm_live_file_by_sequence, err));
  PM_TRY(pm_read_extend(&s->input, &s->arena, s->read, err));
  pm_read_add(&s->input, PM_SLOT_KIND);
  s->input.output_count = s->input.slot_count;
  s->input.filter = s->merging->input.filter;
  s->input.parts = s->merging->input.parts;
  return PAIMON_OK;
}

paimon_status pm_newest_stream_new(pm_stream **out, const pm_merging *merging,
                                   const pm_section *section, paimon_error *err) {
  *out = NULL;
  if (!asks_for_one_key(merging)) {
    return PAIMON_OK;
  }
  newest_stream *s = malloc(sizeof *s);
  PM_ALLOCATED(s);
  *s = (newest_stream){.stream = {newest_next, newest_free},
                       .read = merging->read,
                       .files = section->files,
                       .left = section->files.count,
                       .merging = merging,
                       .section = section};
  const paimon_status status = prepare(s, err);
  if (status == PAIMON_OK && have_distinct_ages(s->read->store, s->files)) {
    *out = &s->stream;
  } else {
    newest_free(&s->stream);
  }
  return status;
}
