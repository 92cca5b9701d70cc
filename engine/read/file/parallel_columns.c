#include "engine/read/file/parallel_columns.h"

#include "paimonlite/sys/os.h"

enum {
  MOST_ROWS = 16,
  MOST_THREADS = 3,
  BYTES_PER_THREAD = 64 << 10, /* Decompressing this much takes a few times a thread's start. */
};

typedef struct column_job {
  size_t position;
  size_t bytes;
} column_job;

typedef struct decoding {
  const pm_window_reader *shared;
  const pm_window *window;
  const column_job *jobs;
  /* These have an item for each slot of the loop. */
  pm_group_reader *readers[MOST_THREADS + 1];
  pm_size_limit limits[MOST_THREADS + 1];
} decoding;

size_t pm_lookup_threads(const pm_read *read) {
  if (read->tuning.no_prefetch || paimon_os_on_worker_thread()) {
    return 0;
  }
  return PM_MIN((size_t)read->store->context->threads, (size_t)MOST_THREADS);
}

bool pm_is_first_lookup(const pm_open_file *file, pm_lookup_step step) {
  const pm_source *source = &file->source;
  if (source->file == NULL || source->file->remote || source->file->size / BYTES_PER_THREAD < 2) {
    return false;
  }
  /* The place differs from those of the marks for pages and for scans. */
  const pm_cache_key key = pm_cache_key_of(source->file, PM_CACHED_MARK, UINT64_MAX - 1, step);
  return source->cache == NULL || !pm_cache_seen(source->cache, key);
}

static int largest_first(const void *left, const void *right) {
  const column_job *a = left;
  const column_job *b = right;
  return a->bytes != b->bytes ? PM_ORDER(b->bytes, a->bytes) : PM_ORDER(a->position, b->position);
}

static paimon_status decode_column(void *context, size_t index, size_t slot, paimon_error *err) {
  decoding *d = context;
  pm_window_reader own = *d->shared;
  if (d->readers[slot] == NULL) {
    const pm_source *source = &own.file->source;
    PM_TRY(source->footer->format->open_group(&d->readers[slot], source, own.group, err));
  }
  own.reader = d->readers[slot];
  pm_window window = *d->window;
  if (window.limit != NULL) {
    d->limits[slot].bytes = window.limit->bytes;
    window.limit = &d->limits[slot];
  }
  paimon_vector *column;
  return pm_window_reader_column(&column, &own, d->jobs[index].position, &window, err);
}

/* Lists the columns that must be read from the file, and returns the sum of their bytes. */
static size_t list_jobs(pm_buffer *jobs, const pm_window_reader *r, const pm_window *window) {
  const int64_t row = window->start + (window->picks != NULL ? window->picks[0] : 0);
  size_t bytes = 0;
  for (size_t i = 0; i < r->file->columns.read->output_count; i++) {
    const column_job job = {i, pm_window_reader_cost(r, i, row)};
    if (job.bytes > 0) {
      pm_buffer_append(jobs, &job, sizeof job);
      bytes += job.bytes;
    }
  }
  return bytes;
}

paimon_status pm_decode_in_parallel(pm_window_reader *r, const pm_window *window, pm_pool *pool,
                                    paimon_error *err) {
  const pm_source *source = &r->file->source;
  const size_t threads = pm_lookup_threads(r->file->columns.read);
  if (threads == 0 || pm_window_wanted(window) > MOST_ROWS ||
      !pm_is_first_lookup(r->file, PM_DECODING_COLUMNS)) {
    return PAIMON_OK;
  }
  pm_buffer jobs = {0};
  const size_t bytes = list_jobs(&jobs, r, window);
  const size_t count = PM_ITEM_COUNT(jobs, column_job);
  const size_t slots = PM_MIN(threads + 1, bytes / BYTES_PER_THREAD);
  paimon_status status = pm_buffer_check(&jobs, err);
  if (status == PAIMON_OK && count > 1 && slots > 1) {
    /* The small columns come last, so that the threads finish at about the same time. */
    qsort(jobs.data, count, sizeof(column_job), largest_first);
    decoding d = {
        .shared = r, .window = window, .jobs = PM_ITEMS(jobs, column_job), .readers = {r->reader}};
    status = pm_parallel_for(pool, (pm_loop){decode_column, &d, count, slots, PM_TASK_CPU}, err);
    for (size_t slot = 0; slot < slots; slot++) {
      source->footer->format->close_group(slot > 0 ? d.readers[slot] : NULL);
      if (window->limit != NULL) {
        window->limit->was_exceeded |= d.limits[slot].was_exceeded;
      }
    }
  }
  pm_buffer_release(&jobs);
  return status;
}
