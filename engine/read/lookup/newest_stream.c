#include "engine/read/lookup/newest_stream.h"

#include "engine/read/file/file_stream.h"
#include "engine/read/file/parallel_columns.h"
#include "engine/read/lookup/probe.h"
#include "engine/scan/repeats.h"

enum {
  MOST_OPEN_FILES = 8,
  /* Files are searched in parallel if the page of keys in the first has this many stored bytes. */
  COSTLY_PAGE = 8 << 10,
};

/* The search for the key in one file. */
typedef struct file_search {
  pm_stream *stream; /* NULL until the search begins, and once it has found nothing. */
  pm_search_result result;
} file_search;

typedef struct newest_stream {
  pm_stream stream;
  pm_arena arena;
  const pm_read *read;
  pm_read input;         /* The slots of `read` and those that we test, filtered by the key. */
  pm_run files;          /* Oldest first. */
  file_search *searches; /* One for each of `files`. */
  size_t left;           /* How many of `files` may still have the newest record. */
  atomic_size_t oldest;  /* The files before this one do not matter, since it has the key. */
  const pm_merging *merging;
  const pm_section *section;
  /* A merge of the whole section, which takes over if the record found may not be the newest. */
  pm_stream *merge;
} newest_stream;

static void end_search(file_search *search) {
  pm_stream_free(search->stream);
  search->stream = NULL;
}

static void end_searches(newest_stream *s) {
  for (; s->left > 0; s->left--) {
    end_search(&s->searches[s->left - 1]);
  }
}

/* The position of the key's first column among the slots of `s->input`. */
static size_t first_key_position(const newest_stream *s) {
  return pm_read_position(&s->input, s->input.store->schema->key.items[0]);
}

static paimon_status begin_search(newest_stream *s, size_t file, paimon_error *err) {
  file_search *search = &s->searches[file];
  if (search->stream != NULL) {
    return PAIMON_OK;
  }
  const pm_live_file *live = &s->files.files[file];
  PM_TRY(pm_cold_stream_new(&search->stream, &s->input, (pm_run){live, 1}, err));
  const size_t position = first_key_position(s);
  pm_file_stream_expect_order(search->stream, position, pm_fixed_value(s->read->filter, position));
  return PAIMON_OK;
}

/* Takes the search of one file a step further. After a failure it would start again. */
static paimon_status search_file(newest_stream *s, size_t file, paimon_error *err) {
  file_search *search = &s->searches[file];
  if (search->result != PM_SEARCH_UNFINISHED) {
    return PAIMON_OK;
  }
  PM_TRY(begin_search(s, file, err));
  const paimon_status status = pm_file_stream_search(&search->result, search->stream, err);
  if (status != PAIMON_OK || search->result == PM_SEARCH_ENDED) {
    end_search(search);
  }
  return status;
}

/* The body of a parallel loop over the remaining files, newest first. */
static paimon_status search_ahead(void *context, size_t index, size_t slot, paimon_error *err) {
  (void)slot;
  newest_stream *s = context;
  const size_t file = s->left - 1 - index;
  if (file < s->oldest) {
    return PAIMON_OK;
  }
  const paimon_status status = search_file(s, file, err);
  if (s->searches[file].result == PM_SEARCH_FOUND && file > s->oldest) {
    s->oldest = file; /* If two threads race here, a file may be searched in vain. */
  }
  /* A damaged file is an error only if no newer one has the key. If so, it is searched again. */
  return index == 0 || status == PAIMON_INTERRUPTED || status == PAIMON_NO_MEMORY ? status
                                                                                  : PAIMON_OK;
}

/* Searches the newest remaining file. If that is slow, other threads meanwhile search the older
 * ones, and the caller gets their `*pool` to release. */
static paimon_status search_newest(pm_pool **pool, newest_stream *s, paimon_error *err) {
  const size_t file = s->left - 1;
  const size_t threads = PM_MIN(pm_lookup_threads(&s->input), file);
  size_t cost = 0;
  if (threads > 0 && s->searches[file].result == PM_SEARCH_UNFINISHED) {
    PM_TRY(begin_search(s, file, err));
    PM_TRY(pm_file_stream_search_cost(&cost, s->searches[file].stream, first_key_position(s), err));
  }
  if (cost < COSTLY_PAGE) {
    return search_file(s, file, err);
  }
  PM_TRY(pm_pool_new(pool, err));
  pm_pool_allow_threads(*pool, PM_TASK_CPU, pm_lookup_threads(&s->input));
  const size_t count = PM_MIN(s->left, (size_t)MOST_OPEN_FILES);
  return pm_parallel_for(*pool, (pm_loop){search_ahead, s, count, threads + 1, PM_TASK_CPU}, err);
}

/* Whether the record's sequence number is below the range that the manifest gives for its file. A
 * file that seems older may then have a newer record. */
static bool precedes_range(const newest_stream *s, const paimon_vector *record) {
  const size_t position = pm_read_position(&s->input, PM_SLOT_SEQUENCE);
  return position != PM_ABSENT && PM_VALUES(record->children[position], int64_t)[0] <
                                      s->files.files[s->left - 1].entry->file.min_sequence;
}

/* Gives the row of the record that the newest remaining file has, and ends the searches. */
static paimon_status read_record(paimon_vector **out, newest_stream *s, pm_pool *pool,
                                 paimon_error *err) {
  pm_stream *found = s->searches[s->left - 1].stream;
  paimon_vector *record;
  PM_TRY(pm_file_stream_next(&record, found, pool, err));
  if (record == NULL || record->length == 0) {
    /* The values were too large, and the stream will test the same rows again in smaller steps. */
    s->searches[s->left - 1].result = PM_SEARCH_UNFINISHED;
    pm_release(record);
    return PAIMON_OK;
  }
  const bool may_repeat = record->length > 1 || (pm_is_flushed(&s->files.files[s->left - 1]) &&
                                                 pm_file_stream_may_go_on(found));
  const bool needs_merge = may_repeat || precedes_range(s, record);
  end_searches(s);
  paimon_status status;
  if (needs_merge) {
    status = pm_merge_runs(&s->merge, s->merging, s->section->runs, s->section->run_count, err);
  } else {
    const paimon_vector *kinds = record->children[pm_read_position(&s->input, PM_SLOT_KIND)];
    const uint8_t keep = !pm_kind_retracts(PM_VALUES(kinds, int8_t)[0]);
    status = pm_read_finish(out, s->read, record, &keep, err);
  }
  pm_release(record);
  return status;
}

static paimon_status newest_next(paimon_vector **out, pm_stream *stream, paimon_error *err) {
  newest_stream *s = (newest_stream *)stream;
  *out = NULL;
  if (s->merge != NULL) {
    return s->merge->next(out, s->merge, err);
  }
  if (s->left == 0) {
    return PAIMON_OK;
  }
  pm_pool *pool = NULL; /* Its threads end within this call, so the stream can survive a fork. */
  paimon_status status;
  PM_STEP(search_newest(&pool, s, err));
  while (s->left > 0 && s->searches[s->left - 1].result == PM_SEARCH_ENDED) {
    s->left--;
  }
  if (s->left > 0 && s->searches[s->left - 1].result == PM_SEARCH_FOUND) {
    PM_STEP(read_record(out, s, pool, err));
  }
  if (*out == NULL) {
    status = pm_batch_new(out, 0, 0, err);
  }

done:
  pm_release(pool);
  return status;
}

static void newest_free(pm_stream *stream) {
  newest_stream *s = (newest_stream *)stream;
  end_searches(s);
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
  PM_ALLOCATED(s->searches = PM_NEW(&s->arena, file_search, s->files.count));
  s->left = s->files.count;
  PM_TRY(pm_read_extend(&s->input, &s->arena, s->read, err));
  pm_read_add(&s->input, PM_SLOT_KIND);
  for (size_t i = 1; i < s->files.count; i++) {
    if (pm_could_precede_range(&s->files.files[i].entry->file)) {
      pm_read_add(&s->input, PM_SLOT_SEQUENCE);
    }
  }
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
