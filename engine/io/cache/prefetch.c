#include "engine/io/cache/prefetch.h"

#include "engine/base/os/thread.h"

/* A read of bytes that were not prefetched fetches at least this many. */
enum { SMALLEST_FETCH = 32 << 10 };
enum { FIRST_STRIDE = 1 << 20, STRIDES_IN_MEMORY = 8 };

/* Fetched bytes. Reference-counted (engine/base/object.h), since the cache may hold them too. */
typedef struct content {
  pm_object object;
  uint8_t bytes[];
} content;

/* The result of one request, or a span from the cache. Segments may overlap. */
typedef struct segment {
  pm_task task;
  pm_file *from;
  pm_span span;
  content *content;
  size_t users; /* How many pm_prefetch objects and running reads need it. */
  struct segment *next;
} segment;

typedef struct prefetch_file {
  pm_file file;
  pm_file *inner;
  pm_prefetcher *prefetcher;
  pm_cache *cache;
  atomic_bool keep;
  pm_mutex lock; /* Guards what follows, and the links and users of segments. */
  segment *segments;
  pm_prefetch recent; /* Holds the bytes around the last read that was not announced. */
  pm_span recent_span;
} prefetch_file;

static void prefetcher_clear(void *self) {
  pm_prefetcher *prefetcher = self;
  pm_release(prefetcher->pool);
  paimon_reservation_release(&prefetcher->reservation);
  pm_mutex_destroy(&prefetcher->lock);
}

paimon_status pm_prefetcher_new(pm_prefetcher **out, pm_fetch_limits limits, paimon_error *err) {
  pm_prefetcher *prefetcher = *out = pm_object_new(sizeof *prefetcher, prefetcher_clear);
  PM_ALLOCATED(prefetcher);
  prefetcher->limits = limits;
  prefetcher->reservation = paimon_reservation_of(limits.budget);
  pm_mutex_init(&prefetcher->lock);
  PM_TRY(pm_release_if_failed(out, pm_pool_new(&prefetcher->pool, err)));
  pm_pool_allow_threads(prefetcher->pool, PM_TASK_BLOCKING, limits.threads);
  return PAIMON_OK;
}

static void add_held(pm_prefetcher *prefetcher, int64_t bytes) {
  pm_lock(&prefetcher->lock);
  prefetcher->held += (uint64_t)bytes;
  if (prefetcher->limits.budget != NULL) {
    paimon_reservation_resize(&prefetcher->reservation, prefetcher->held, prefetcher->held);
  }
  pm_unlock(&prefetcher->lock);
}

uint64_t pm_prefetcher_room(pm_prefetcher *prefetcher) {
  uint64_t most = prefetcher->limits.memory;
  pm_lock(&prefetcher->lock);
  if (prefetcher->limits.budget != NULL) {
    /* A quarter of `limits.memory` is allowed even if the budget is used up. */
    const uint64_t free_in_budget = paimon_reservation_room(&prefetcher->reservation);
    most = PM_MIN(most, PM_MAX(free_in_budget, most / 4));
  }
  const uint64_t room = most - PM_MIN(prefetcher->held, most);
  pm_unlock(&prefetcher->lock);
  return room;
}

uint64_t pm_prefetcher_stride(const pm_prefetcher *prefetcher) {
  const uint64_t used = prefetcher->used;
  return PM_MIN(PM_MAX(used, (uint64_t)FIRST_STRIDE),
                prefetcher->limits.memory / STRIDES_IN_MEMORY + 1);
}

static uint64_t end_of(pm_span span) {
  return span.offset + span.size;
}

static int by_offset(const void *a, const void *b) {
  return PM_ORDER(((const pm_span *)a)->offset, ((const pm_span *)b)->offset);
}

uint64_t pm_spans_tidy(pm_buffer *spans, const pm_file *file) {
  pm_span *items = PM_ITEMS(*spans, pm_span);
  const size_t count = PM_ITEM_COUNT(*spans, pm_span);
  uint64_t size = 0;
  size_t kept = 0;
  if (count > 1) {
    qsort(items, count, sizeof *items, by_offset);
  }
  for (size_t i = 0; i < count; i++) {
    if (kept == 0 || memcmp(&items[i], &items[kept - 1], sizeof *items) != 0) {
      size += PM_MIN(items[i].size, file->size - size);
      items[kept++] = items[i];
    }
  }
  spans->size = kept * sizeof *items;
  return size;
}

static content *content_new(uint64_t size) {
  content *made = malloc(sizeof *made + size);
  if (made != NULL) {
    atomic_init(&made->object.owners, 1);
    made->object.clear = NULL;
  }
  return made;
}

static pm_cache_key key_of(const prefetch_file *f, pm_span span) {
  return pm_cache_key_of(&f->file, PM_CACHED_BYTES, span.offset, span.size);
}

static paimon_status fetch(pm_task *task, paimon_error *err) {
  segment *s = (segment *)task;
  if (s->content == NULL) { /* An interrupted earlier attempt may have allocated it already. */
    PM_ALLOCATED(s->content = content_new(s->span.size));
  }
  return pm_file_read(s->from, s->content->bytes, s->span.offset, s->span.size, err);
}

/* Returns the segment that holds `offset`. If there is none, it returns NULL and lowers `*end` to
 * the start of the next segment. */
static segment *find(const prefetch_file *f, uint64_t offset, uint64_t *end) {
  for (segment *s = f->segments; s != NULL; s = s->next) {
    if (s->span.offset > offset) {
      *end = PM_MIN(*end, s->span.offset);
    } else if (offset < end_of(s->span)) {
      return s;
    }
  }
  return NULL;
}

/* Drops one user of each segment, and frees the segments that are left with none. */
static void release_segments(prefetch_file *f, segment *const *segments, size_t count) {
  segment *unused = NULL;
  pm_lock(&f->lock);
  for (size_t i = 0; i < count; i++) {
    segment *s = segments[i];
    if (--s->users == 0) {
      segment **link = &f->segments;
      while (*link != s) {
        link = &(*link)->next;
      }
      *link = s->next;
      s->next = unused;
      s->task.cancelled = true;
      unused = s;
    }
  }
  pm_unlock(&f->lock);
  for (segment *s = unused, *next; s != NULL; s = next) {
    next = s->next;
    pm_task_cancel(f->prefetcher->pool, &s->task);
    add_held(f->prefetcher, -(int64_t)s->span.size);
    pm_release(s->content);
    free(s);
  }
}

/* ---- Announcing spans (see prefetch.h). Functions with an announcer need the lock. ---- */

typedef struct announcer {
  prefetch_file *file;
  pm_prefetch *prefetch;
  pm_span request; /* The request that is being put together and has not been sent. */
  uint64_t left;   /* How many more bytes may be asked for. */
} announcer;

static void use(announcer *a, segment *s) {
  pm_buffer *list = &a->prefetch->segments;
  const size_t count = PM_ITEM_COUNT(*list, segment *);
  if ((count == 0 || PM_ITEMS(*list, segment *)[count - 1] != s) &&
      pm_buffer_reserve(list, sizeof s)) {
    pm_buffer_append(list, &s, sizeof s);
    s->users++;
  }
}

/* Adds a segment for `span`. It takes over the cached bytes `ready`, or if NULL requests them. */
static void add_segment(announcer *a, pm_span span, content *ready) {
  prefetch_file *f = a->file;
  segment *s = pm_buffer_reserve(&a->prefetch->segments, sizeof s) ? calloc(1, sizeof *s) : NULL;
  if (s == NULL) {
    pm_release(ready);
    return;
  }
  s->task.run = fetch;
  s->task.kind = PM_TASK_BLOCKING;
  s->task.done = ready != NULL;
  s->from = f->inner;
  s->span = span;
  s->content = ready;
  s->next = f->segments;
  f->segments = s;
  use(a, s);
  add_held(f->prefetcher, (int64_t)span.size);
  if (ready == NULL) {
    pm_task_start(f->prefetcher->pool, &s->task);
  }
}

static void send_request(announcer *a) {
  if (a->request.size > 0) {
    add_segment(a, a->request, NULL);
  }
  a->request.size = 0;
}

/* Extends the unsent request to the later bytes from `start` to `end`, or if they are too far off
 * sends it and begins another. Returns where the request now ends, which may be before `end`. */
static uint64_t request(announcer *a, uint64_t start, uint64_t end) {
  const pm_fetch_limits *limits = &a->file->prefetcher->limits;
  if (a->request.size == 0 || start - end_of(a->request) > limits->gap ||
      end - a->request.offset > limits->range) {
    send_request(a);
    a->request.offset = start;
  }
  const uint64_t before = a->request.size;
  a->request.size = PM_MIN(end - a->request.offset, limits->range);
  a->left -= PM_MIN(a->left, a->request.size - before);
  return end_of(a->request);
}

static void announce_span(announcer *a, pm_span span) {
  prefetch_file *f = a->file;
  content *cached = pm_cache_get(f->cache, key_of(f, span));
  if (cached != NULL) {
    add_segment(a, span, cached);
    return;
  }
  if (f->keep) {
    pm_spans_add(&a->prefetch->to_keep, span.offset, span.size);
  }
  uint64_t at = a->request.size > 0 ? PM_MAX(span.offset, end_of(a->request)) : span.offset;
  while (at < end_of(span) && a->left > 0) {
    uint64_t end = end_of(span);
    segment *s = find(f, at, &end);
    if (s != NULL) {
      use(a, s);
    }
    at = s != NULL ? end_of(s->span) : request(a, at, end);
  }
}

static void announce_sorted(pm_prefetch *prefetch, pm_file *file, const pm_span *spans,
                            size_t count, uint64_t most) {
  announcer a = {.file = (prefetch_file *)file, .prefetch = prefetch, .left = most};
  prefetch->file = file;
  pm_lock(&a.file->lock);
  for (size_t i = 0; i < count && a.left > 0 && spans[i].offset < file->size; i++) {
    if (spans[i].size > 0) {
      announce_span(
          &a, (pm_span){spans[i].offset, PM_MIN(spans[i].size, file->size - spans[i].offset)});
    }
  }
  send_request(&a);
  pm_unlock(&a.file->lock);
}

void pm_prefetch_add(pm_prefetch *prefetch, pm_file *file, pm_buffer *spans, uint64_t most) {
  if (pm_spans_tidy(spans, file) > 0) {
    announce_sorted(prefetch, file, PM_ITEMS(*spans, pm_span), PM_ITEM_COUNT(*spans, pm_span),
                    most);
  }
}

void pm_prefetch_span(pm_prefetch *prefetch, pm_file *file, pm_span span) {
  announce_sorted(prefetch, file, &span, 1, UINT64_MAX);
}

/* ---- Reading ---- */

/* Copies as much of the start of `span` as segments hold, and advances `to` and `span`. If `waits`
 * is false, it stops at a segment that has not arrived yet. */
static paimon_status copy(uint8_t **to, pm_span *span, prefetch_file *f, bool waits,
                          paimon_error *err) {
  while (span->size > 0) {
    uint64_t ignored = 0;
    pm_lock(&f->lock);
    segment *s = find(f, span->offset, &ignored);
    const bool usable = s != NULL && (waits || (s->task.done && s->task.status == PAIMON_OK));
    if (usable) {
      s->users++;
    }
    pm_unlock(&f->lock);
    if (!usable) {
      break;
    }
    const paimon_status status = pm_task_finish(f->prefetcher->pool, &s->task, err);
    if (status == PAIMON_OK) {
      const size_t size = PM_MIN(span->size, end_of(s->span) - span->offset);
      memcpy(*to, s->content->bytes + (span->offset - s->span.offset), size);
      *to += size;
      *span = (pm_span){span->offset + size, span->size - size};
    }
    release_segments(f, &s, 1);
    PM_TRY(status);
  }
  return PAIMON_OK;
}

static void keep_span(prefetch_file *f, pm_span span) {
  content *kept = span.size <= f->prefetcher->limits.range ? content_new(span.size) : NULL;
  if (kept != NULL) {
    uint8_t *to = kept->bytes;
    pm_span rest = span;
    paimon_error ignored;
    if (copy(&to, &rest, f, false, &ignored) == PAIMON_OK && rest.size == 0) {
      pm_cache_put(f->cache, key_of(f, span), kept, span.size);
    }
    pm_release(kept);
  }
}

void pm_prefetch_release(pm_prefetch *prefetch) {
  prefetch_file *f = (prefetch_file *)prefetch->file;
  if (f != NULL && !pm_pool_was_forked(f->prefetcher->pool)) {
    for (size_t i = 0; i < PM_ITEM_COUNT(prefetch->to_keep, pm_span); i++) {
      keep_span(f, PM_ITEMS(prefetch->to_keep, pm_span)[i]);
    }
    release_segments(f, PM_ITEMS(prefetch->segments, segment *),
                     PM_ITEM_COUNT(prefetch->segments, segment *));
  }
  pm_buffer_release(&prefetch->segments);
  pm_buffer_release(&prefetch->to_keep);
  prefetch->file = NULL;
}

/* Chooses what to fetch for a read that was not announced. The size doubles for as long as such
 * reads move forward through the file. */
static pm_span widen_read(prefetch_file *f, pm_span wanted) {
  const uint64_t most =
      PM_MIN(pm_prefetcher_stride(f->prefetcher), pm_prefetcher_room(f->prefetcher));
  pm_lock(&f->lock);
  const pm_span last = f->recent_span;
  const bool follows = wanted.offset > last.offset && wanted.offset <= end_of(last) + last.size / 2;
  const uint64_t size = PM_MIN(follows ? 2 * last.size : SMALLEST_FETCH, most);
  wanted.size = PM_MAX(wanted.size, size);
  f->recent_span = wanted;
  pm_unlock(&f->lock);
  return wanted;
}

static paimon_status prefetch_read(pm_file *file, void *into, uint64_t offset, size_t size,
                                   paimon_error *err) {
  prefetch_file *f = (prefetch_file *)file;
  uint8_t *to = into;
  pm_span rest = {offset, size};
  f->prefetcher->used += size;
  PM_TRY(copy(&to, &rest, f, true, err));
  if (rest.size > 0 && rest.size <= pm_prefetcher_room(f->prefetcher)) {
    pm_prefetch prefetch = {0};
    pm_prefetch_span(&prefetch, file, widen_read(f, rest));
    const paimon_status status = copy(&to, &rest, f, true, err);
    pm_lock(&f->lock);
    pm_prefetch before = f->recent;
    f->recent = prefetch;
    pm_unlock(&f->lock);
    pm_prefetch_release(&before);
    PM_TRY(status);
  }
  return pm_file_read(f->inner, to, rest.offset, rest.size, err);
}

static void prefetch_file_clear(void *self) {
  prefetch_file *f = self;
  pm_prefetch_release(&f->recent);
  pm_mutex_destroy(&f->lock);
  pm_release(f->prefetcher);
  pm_release(f->inner);
}

paimon_status pm_prefetch_wrap(pm_file **file, pm_prefetcher *prefetcher, pm_cache *cache,
                               paimon_error *err) {
  prefetch_file *f = pm_object_new(sizeof *f, prefetch_file_clear);
  PM_ALLOCATED(f);
  pm_file_stand_in(&f->file, *file, prefetch_read);
  f->inner = *file;
  f->prefetcher = pm_retain(prefetcher);
  f->cache = cache;
  pm_mutex_init(&f->lock);
  *file = &f->file;
  return PAIMON_OK;
}

pm_prefetcher *pm_prefetcher_of(const pm_file *file) {
  return file != NULL && file->read == prefetch_read ? ((const prefetch_file *)file)->prefetcher
                                                     : NULL;
}

void pm_prefetch_keep(pm_file *file, bool keep) {
  if (pm_prefetcher_of(file) != NULL) {
    ((prefetch_file *)file)->keep = keep;
  }
}
