/* Shares a round's threads out among its buckets. As many buckets as memory allows get a thread
 * each. The other threads, and those that run out of buckets, help within them (stages.h). */
#include "engine/upkeep/compact/job.h"
#include "paimonlite/sys/budget.h"

/* The files of one bucket, or of a partition with postponed rows, and what became of them. */
typedef struct part {
  pm_run files;
  pm_changes changes;
  bool unfinished;
  bool left_due;
} part;

typedef struct sharing {
  const pm_compaction *job;
  bool moves_postponed;
  pm_buffer parts;
  size_t threads; /* The caller's included. */
  size_t slots;   /* How many parts may be compacted at once. */
  atomic_size_t parts_left;
} sharing;

pm_run pm_leading_files(pm_run files, bool whole_partition) {
  const pm_entry *first = files.files->entry;
  size_t count = 1;
  while (count < files.count &&
         (whole_partition || files.files[count].entry->bucket == first->bucket) &&
         pm_slice_compare(files.files[count].entry->partition, first->partition) == 0) {
    count++;
  }
  return (pm_run){files.files, count};
}

static bool is_postponed(pm_run files) {
  return files.files->entry->bucket == PM_BUCKET_POSTPONE;
}

static paimon_status compact_part(pm_compaction *job, pm_run files, bool moves_postponed,
                                  paimon_error *err) {
  PM_TRY(pm_compaction_step(job, 0, err));
  pm_arena arena = {0};
  paimon_status status = PAIMON_OK;
  if (!pm_store_has_key(job->store)) {
    status = pm_compact_append_bucket(job, &arena, files, err);
  } else if (!is_postponed(files)) {
    status = pm_compact_keyed_bucket(job, &arena, files, err);
  } else if (moves_postponed) {
    status = pm_compact_postponed(job, &arena, files, err);
  }
  pm_arena_release(&arena);
  return status;
}

static void allow_helpers(const sharing *s, size_t parts_left) {
  if (s->job->helpers != NULL && parts_left > 0) {
    pm_pool_allow_threads(s->job->helpers, PM_TASK_CPU, s->threads - PM_MIN(parts_left, s->slots));
  }
}

static paimon_status run_part(void *context, size_t index, size_t slot, paimon_error *err) {
  sharing *s = context;
  part *p = PM_ITEMS(s->parts, part) + index;
  pm_compaction job = *s->job;
  job.changes = (pm_changes){0};
  job.uncounted = (size_t)pm_run_rows(p->files);
  if (slot != 0) {
    job.how = (paimon_upkeep){0}; /* Its callbacks belong to the caller's thread. */
  }
  const paimon_status status = compact_part(&job, p->files, s->moves_postponed, err);
  *job.done += job.uncounted;
  *p = (part){p->files, job.changes, job.unfinished, job.left_due};
  allow_helpers(s, --s->parts_left);
  return status;
}

/* Estimates the memory for compacting these files: their batches, and the output's row group. */
static size_t memory_for(pm_run files) {
  enum { BATCHES = 8 << 20, ROW_GROUP = 128 << 20 };
  int64_t bytes = 0;
  for (size_t i = 0; i < files.count && bytes < ROW_GROUP; i++) {
    bytes += PM_MIN(PM_MAX(files.files[i].entry->file.size, (int64_t)0), (int64_t)ROW_GROUP);
  }
  return BATCHES + (size_t)PM_MIN(bytes, (int64_t)ROW_GROUP);
}

/* The first part needs no reservation, since it is compacted whatever the budget says. Moving
 * postponed rows takes as much of the budget as it can get, so it is never done twice at once. */
static size_t reserve_slots(paimon_reservation *memory, const sharing *s) {
  const size_t count = PM_ITEM_COUNT(s->parts, part);
  size_t each = 1;
  for (size_t i = 0; i < count; i++) {
    const pm_run files = PM_ITEMS(s->parts, part)[i].files;
    if (s->moves_postponed && is_postponed(files)) {
      return 1;
    }
    each = PM_MAX(memory_for(files), each);
  }
  const size_t wanted = PM_MIN(s->threads, count) - 1;
  const size_t granted = paimon_reservation_resize(memory, 0, wanted * each) / each;
  paimon_reservation_resize(memory, 0, granted * each);
  return 1 + granted;
}

/* Moves the parts' changes to the job. After a failure, it deletes their files instead. */
static paimon_status collect(pm_compaction *job, const sharing *s, paimon_status status,
                             paimon_error *err) {
  for (size_t i = 0; i < PM_ITEM_COUNT(s->parts, part); i++) {
    part *p = PM_ITEMS(s->parts, part) + i;
    if (status == PAIMON_OK) {
      status = pm_changes_include(&job->changes, &p->changes, true, err);
    }
    if (status != PAIMON_OK) {
      pm_changes_discard(&p->changes, job->store);
    }
    pm_changes_release(&p->changes);
    job->unfinished |= p->unfinished;
    job->left_due |= p->left_due;
  }
  return status;
}

static paimon_status list_parts(sharing *s, pm_run files, paimon_error *err) {
  while (files.count > 0) {
    const part p = {.files = pm_leading_files(files, is_postponed(files) && s->moves_postponed)};
    PM_TRY(pm_buffer_push(&s->parts, &p, sizeof p, err));
    files = (pm_run){files.files + p.files.count, files.count - p.files.count};
  }
  s->parts_left = PM_ITEM_COUNT(s->parts, part);
  return PAIMON_OK;
}

paimon_status pm_compact_buckets(pm_compaction *job, pm_run files, bool moves_postponed,
                                 paimon_error *err) {
  enum { WORTH_THREADS = 1 << 15 }; /* In rows. */
  const paimon_context *context = job->store->context;
  atomic_size_t rows_done = 0;
  job->done = &rows_done;
  job->total = (size_t)pm_run_rows(files);
  sharing s = {.job = job, .moves_postponed = moves_postponed, .threads = 1, .slots = 1};
  paimon_reservation memory = paimon_reservation_of(context->budget);
  paimon_status status;
  PM_STEP(list_parts(&s, files, err));
  if (job->total >= WORTH_THREADS && context->threads > 0) {
    PM_STEP(pm_pool_new(&job->helpers, err));
    s.threads += (size_t)context->threads;
    s.slots = reserve_slots(&memory, &s);
    allow_helpers(&s, s.parts_left);
  }
  status = pm_parallel_for(NULL, (pm_loop){run_part, &s, s.parts_left, s.slots, PM_TASK_CPU}, err);

done:
  status = collect(job, &s, status, err);
  pm_release(job->helpers);
  job->helpers = NULL;
  job->done = NULL;
  paimon_reservation_release(&memory);
  pm_buffer_release(&s.parts);
  return status;
}
