/* Compacts a bucket of a primary-key table. It picks runs, and decides for each of their files
 * whether to rewrite it or only to change its level. */
#include "engine/read/file/open_file.h"
#include "engine/upkeep/compact/compact.h"
#include "engine/upkeep/compact/key_rewrite.h"
#include "engine/upkeep/compact/universal.h"

/* Each run in a merge holds a file open and a batch in memory. */
enum { MOST_RUNS = 64 };

typedef struct bucket {
  pm_compaction *job;
  pm_rewriting rewriting;
  bool at_top;        /* Whether the output is the top level. */
  pm_run older;       /* The files to search for the previous records of new keys. */
  pm_buffer pending;  /* Of pm_live_file: neighbours in key order, to be rewritten together. */
  bool merges;        /* Whether `pending` needs merging. Even one file does, if it repeats keys. */
  pm_buffer replaced; /* Of int64_t: locators of the replaced rows in `older`. */
} bucket;

static paimon_status find_new_files(pm_run *out, const bucket *b, pm_arena *arena, pm_run files,
                                    paimon_error *err) {
  pm_live_file *found = PM_NEW(arena, pm_live_file, files.count);
  PM_ALLOCATED(found);
  *out = (pm_run){found, 0};
  for (size_t i = 0; i < files.count; i++) {
    if (files.files[i].entry->file.level < b->rewriting.new_below) {
      found[out->count++] = files.files[i];
    }
  }
  return PAIMON_OK;
}

/* Whether a file that overlaps no other picked file can go to the output level without a rewrite.
 * `older` has the files above that level that may have its keys. */
static bool can_move(const bucket *b, const pm_live_file *live, pm_run older) {
  const pm_store *store = b->job->store;
  const pm_data_file *file = &live->entry->file;
  const bool looks_up = store->settings.needs_lookup && file->level == 0;
  if ((b->job->extent == PM_EXTENT_FULL &&
       (b->job->policy.rewrites_all || live->deletion_file != NULL)) ||
      (file->delete_rows != 0 && (b->at_top || looks_up)) ||
      (looks_up && pm_opt_given(&store->options, PM_OPT_FILE_FORMAT_PER_LEVEL) != NULL)) {
    return false;
  }
  /* If older files may have its keys, it can move only if its records simply replace theirs. */
  bool wins = !store->settings.combines_records && !store->settings.first_row &&
              pm_opt_given(&store->options, PM_OPT_SEQUENCE_FIELD) == NULL;
  for (size_t i = 0; i < older.count; i++) {
    wins &= pm_file_is_older(&older.files[i], live);
  }
  return wins || older.count == 0;
}

static paimon_status move(bucket *b, const pm_live_file *file, paimon_error *err) {
  pm_entry moved = *file->entry;
  if (moved.file.level == b->rewriting.level) {
    return PAIMON_OK;
  }
  moved.file.level = b->rewriting.level;
  PM_TRY(pm_changes_remove(&b->job->changes, file, err));
  return pm_changes_add(&b->job->changes, &moved, err);
}

static paimon_status lift_files(bucket *b, pm_arena *arena, pm_run files, paimon_error *err) {
  const pm_store *store = b->job->store;
  pm_rewrite rewrite = {.files = files};
  pm_run new_files;
  PM_TRY(find_new_files(&new_files, b, arena, files, err));
  if (new_files.count > 0 && b->older.count > 0) {
    PM_TRY(pm_probe_files(&rewrite.older, arena, store, b->older, new_files, err));
  }
  const pm_run older = rewrite.older.files;
  rewrite.writes_data = files.count > 1 || b->merges || !can_move(b, files.files, older);
  const bool masks = store->settings.deletion_vectors && older.count > 0;
  if (rewrite.writes_data || masks || (new_files.count > 0 && b->rewriting.logs)) {
    PM_TRY(pm_rewrite_keys(&b->replaced, &b->rewriting, &rewrite, err));
  }
  return rewrite.writes_data ? pm_compaction_remove(b->job, files, err) : move(b, files.files, err);
}

static paimon_status lift_pending(bucket *b, paimon_error *err) {
  PM_TRY(pm_buffer_check(&b->pending, err));
  const pm_run files = pm_run_of(&b->pending);
  pm_arena arena = {0};
  const paimon_status status = files.count == 0 ? PAIMON_OK : lift_files(b, &arena, files, err);
  pm_arena_release(&arena);
  b->pending.size = 0;
  b->merges = false;
  return status;
}

/* Rewrites overlapping and small files together with their neighbours in key order. A large file
 * that overlaps no other is lifted alone, and so is a small one if `apart` is set. */
static paimon_status lift_sections(bucket *b, const pm_buffer *sections, bool apart,
                                   paimon_error *err) {
  for (size_t s = 0; s < PM_ITEM_COUNT(*sections, pm_section); s++) {
    const pm_section *section = &PM_ITEMS(*sections, pm_section)[s];
    const bool alone =
        section->mode == PM_SECTION_FILE &&
        (apart || section->runs->files->entry->file.size >= b->job->policy.small_file_size);
    if (alone) {
      PM_TRY(lift_pending(b, err));
    }
    b->merges |= section->mode == PM_SECTION_MERGE;
    pm_buffer_append(&b->pending, section->files.files,
                     section->files.count * sizeof(pm_live_file));
    if (alone) {
      PM_TRY(lift_pending(b, err));
    }
  }
  return lift_pending(b, err);
}

static paimon_status mask_file(pm_compaction *job, const pm_live_file *file,
                               const int64_t *positions, size_t count, paimon_error *err) {
  pm_deletions *before;
  pm_deletions *after = NULL;
  paimon_status status;
  PM_TRY(pm_file_deletions(&before, job->store, file, err));
  PM_STEP(pm_deletions_add(&after, before, positions, count, err));
  PM_STEP(pm_changes_mask(&job->changes, file, after, err));

done:
  pm_release(after);
  pm_release(before);
  return status;
}

/* Adds the rows that new records have replaced to the deletion vectors of their files. */
static paimon_status mask_replaced(bucket *b, paimon_error *err) {
  int64_t *rows = PM_ITEMS(b->replaced, int64_t);
  const size_t count = PM_ITEM_COUNT(b->replaced, int64_t);
  if (count > 0) {
    qsort(rows, count, sizeof *rows, pm_order_int64);
  }
  for (size_t start = 0, end = 0; start < count; start = end) {
    const int64_t ordinal = pm_locator_ordinal(rows[start]);
    for (; end < count && pm_locator_ordinal(rows[end]) == ordinal; end++) {
      rows[end] = pm_locator_position(rows[end]);
    }
    for (size_t i = 0; i < b->older.count; i++) {
      if (b->older.files[i].ordinal == ordinal) {
        PM_TRY(mask_file(b->job, &b->older.files[i], rows + start, end - start, err));
      }
    }
  }
  return PAIMON_OK;
}

static pm_run files_of(const pm_levels *levels, size_t first, size_t end) {
  if (first == end) {
    return (pm_run){NULL, 0};
  }
  const pm_live_file *start = levels->runs[first].files.files;
  const pm_run last = levels->runs[end - 1].files;
  return (pm_run){start, (size_t)(last.files - start) + last.count};
}

static paimon_status prepare(bucket *b, pm_arena *arena, const pm_levels *levels, pm_pick pick,
                             paimon_error *err) {
  const pm_store *store = b->job->store;
  const bool logs_at_top = pm_opt_is(&store->options, PM_OPT_CHANGELOG_PRODUCER, "full-compaction");
  b->at_top = pick.level == levels->top;
  b->rewriting = (pm_rewriting){.job = b->job,
                                .level = pick.level,
                                .drops_retractions = b->at_top || store->settings.deletion_vectors};
  if (store->settings.needs_lookup && logs_at_top) {
    return pm_unsupported(err,
                          "compacting with changelog-producer=full-compaction together with "
                          "force-lookup or deletion vectors is not supported");
  }
  if (store->settings.needs_lookup) {
    b->rewriting.new_below = 1;
    b->rewriting.logs = pm_opt_is(&store->options, PM_OPT_CHANGELOG_PRODUCER, "lookup");
    b->older = files_of(levels, pick.count, levels->count);
  } else if (logs_at_top && b->at_top) {
    b->rewriting.new_below = levels->top;
    b->rewriting.logs = true;
  }
  return pm_rewriting_init(&b->rewriting, arena, err);
}

/* Whether these files can be merged with each other, leaving out older files. They cannot if they
 * have deletes and the merge engine combines records, as by summing. A delete and a later insert
 * would merge into just the insert, which would then be combined with the deleted records. */
static bool may_merge_apart(const pm_store *store, pm_run files) {
  bool retracts = false;
  for (size_t i = 0; i < files.count; i++) {
    retracts |= files.files[i].entry->file.delete_rows != 0;
  }
  return !retracts || !store->settings.combines_records;
}

/* If more files of level 0 overlap than one merge can take (MOST_RUNS), drops the newest from
 * `levels`, leaving them for another round, and sets `*limited`. */
static paimon_status limit_runs(pm_levels *levels, pm_compaction *job, pm_arena *arena,
                                bool *limited, paimon_error *err) {
  size_t fresh = 0;
  while (fresh < levels->count && levels->runs[fresh].level == 0) {
    fresh++;
  }
  *limited = false;
  if (fresh <= MOST_RUNS || (pm_lifts_all_at_once(job->store) &&
                             !may_merge_apart(job->store, files_of(levels, 0, fresh)))) {
    return PAIMON_OK;
  }
  pm_buffer sections = {0};
  const pm_run files = files_of(levels, 0, fresh);
  const paimon_status status = pm_sections_by_key(&sections, arena, job->store, files, files, err);
  for (size_t s = 0; status == PAIMON_OK && s < PM_ITEM_COUNT(sections, pm_section); s++) {
    *limited |= PM_ITEMS(sections, pm_section)[s].run_count > MOST_RUNS;
  }
  pm_buffer_release(&sections);
  if (*limited) {
    levels->runs += fresh - MOST_RUNS;
    levels->count -= fresh - MOST_RUNS;
    job->unfinished = true;
  }
  return status;
}

/* With `sequence.field`, a column's value orders the records, so a delete can hide later writes, in
 * files that limit_runs left out. It must not reach the top level, which drops deletes. */
static bool must_stay_in_level_zero(const pm_store *store, const pm_levels *levels, pm_pick pick) {
  return pm_opt_given(&store->options, PM_OPT_SEQUENCE_FIELD) != NULL && pick.level == levels->top;
}

/* Merges several files of level 0 into one in the same level. Looking up previous records and
 * writing the changelog wait until that file is lifted. */
static paimon_status merge_in_level_zero(pm_compaction *job, pm_arena *arena, pm_run files,
                                         paimon_error *err) {
  pm_rewriting rewriting = {.job = job};
  PM_TRY(pm_rewriting_init(&rewriting, arena, err));
  PM_TRY(
      pm_rewrite_keys(NULL, &rewriting, &(pm_rewrite){.files = files, .writes_data = true}, err));
  return pm_compaction_remove(job, files, err);
}

static pm_pick choose_runs(pm_compaction *job, const pm_levels *levels) {
  /* A PM_EXTENT_QUICK round delays a commit. So it does all that is due only if that merges at most
   * QUICK_FACTOR times the bytes needed to empty level 0, plus QUICK_BYTES. */
  enum { QUICK_FACTOR = 2, QUICK_BYTES = 1 << 20 };
  if (job->extent == PM_EXTENT_FULL) {
    return (pm_pick){levels->count, levels->top};
  }
  const pm_pick due = pm_universal_pick(levels, &job->policy);
  if (job->extent == PM_EXTENT_DUE) {
    return due;
  }
  const pm_pick least = pm_level_zero_pick(levels);
  if (job->extent == PM_EXTENT_LEVEL_ZERO) {
    return least;
  }
  const bool is_quick = pm_size_of_newest(levels, due.count) <=
                        QUICK_FACTOR * pm_size_of_newest(levels, least.count) + QUICK_BYTES;
  job->left_due |= !is_quick;
  return is_quick ? due : least;
}

paimon_status pm_compact_keyed_bucket(pm_compaction *job, pm_arena *arena, pm_run files,
                                      paimon_error *err) {
  pm_levels levels;
  bool limited;
  PM_TRY(pm_levels_of(&levels, arena, job->store, files, err));
  PM_TRY(limit_runs(&levels, job, arena, &limited, err));
  if (job->prepares_lift) {
    return limited ? merge_in_level_zero(job, arena, files_of(&levels, 0, MOST_RUNS), err)
                   : PAIMON_OK;
  }
  const pm_pick pick = limited ? pm_partial_pick(&levels, job->policy) : choose_runs(job, &levels);
  if (pick.count == 0) {
    return PAIMON_OK;
  }
  if (limited && must_stay_in_level_zero(job->store, &levels, pick)) {
    return merge_in_level_zero(job, arena, files_of(&levels, 0, MOST_RUNS), err);
  }
  bucket b = {.job = job};
  pm_buffer sections = {0};
  paimon_status status;
  PM_STEP(prepare(&b, arena, &levels, pick, err));
  const pm_run picked = files_of(&levels, 0, pick.count);
  PM_STEP(pm_sections_by_key(&sections, arena, job->store, picked, picked, err));
  PM_STEP(lift_sections(&b, &sections, levels.runs[0].level == levels.top, err));
  PM_STEP(mask_replaced(&b, err));

done:
  pm_buffer_release(&sections);
  pm_buffer_release(&b.pending);
  pm_buffer_release(&b.replaced);
  return status;
}
