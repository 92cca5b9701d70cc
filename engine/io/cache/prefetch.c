#include "engine/io/cache/prefetch.h"

#include <pthread.h>

/* What a read that nobody announced fetches at least. */
enum { SMALLEST_FETCH = 32 << 10 };

/* Shared and cached. */
typedef struct content {
  pm_object object;
  uint8_t bytes[];
} content;

/* The result of one request, or a span from the cache. Segments may overlap. */
typedef struct segment {
  pm_request errand;
  pm_file *from;
  pm_span span;
  content *content;
  size_t users; /* Claims and reads. */
  struct segment *next;
} segment;

typedef struct ahead_file {
  pm_file file;
  pm_file *inner;
  pm_io_pool *io_pool;
  pm_cache *cache;
  atomic_bool keep;
  pthread_mutex_t lock; /* Guards what follows, and the links and users of segments. */
  segment *segments;
  pm_claim recent; /* For the last read that nobody announced. */
  pm_span recent_span;
} ahead_file;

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

static pm_cache_key key_of(const ahead_file *a, pm_span span) {
  return pm_cache_key_of(&a->file, PM_CACHED_BYTES, span.offset, span.size);
}

static paimon_status fetch(pm_request *errand, paimon_error *err) {
  segment *s = (segment *)errand;
  PM_ALLOCATED(s->content = s->content != NULL ? s->content : content_new(s->span.size));
  return pm_file_read(s->from, s->content->bytes, s->span.offset, s->span.size, err);
}

/* The segment that holds `offset`; or NULL, with `*end` lowered to the start of the next. */
static segment *find(const ahead_file *a, uint64_t offset, uint64_t *end) {
  for (segment *s = a->segments; s != NULL; s = s->next) {
    if (s->span.offset > offset) {
      *end = PM_MIN(*end, s->span.offset);
    } else if (offset < end_of(s->span)) {
      return s;
    }
  }
  return NULL;
}

/* Takes a user from each segment, and frees those that have no other. */
static void let_go(ahead_file *a, segment *const *segments, size_t count) {
  segment *unused = NULL;
  pthread_mutex_lock(&a->lock);
  for (size_t i = 0; i < count; i++) {
    segment *s = segments[i];
    if (--s->users == 0) {
      segment **link = &a->segments;
      while (*link != s) {
        link = &(*link)->next;
      }
      *link = s->next;
      s->next = unused;
      s->errand.cancelled = true;
      unused = s;
    }
  }
  pthread_mutex_unlock(&a->lock);
  for (segment *s = unused, *next; s != NULL; s = next) {
    next = s->next;
    pm_request_drop(a->io_pool, &s->errand);
    pm_io_pool_hold(a->io_pool, -(int64_t)s->span.size);
    pm_release(s->content);
    free(s);
  }
}

/* ---- Claiming. These run with the file's lock. ---- */

typedef struct claiming {
  ahead_file *file;
  pm_claim *claim;
  pm_span request; /* The one that is being put together. */
  uint64_t left;   /* How many more bytes may be asked for. */
} claiming;

static void use(claiming *c, segment *s) {
  pm_buffer *list = &c->claim->segments;
  const size_t count = PM_ITEM_COUNT(*list, segment *);
  if ((count == 0 || PM_ITEMS(*list, segment *)[count - 1] != s) &&
      pm_buffer_reserve(list, sizeof s)) {
    pm_buffer_append(list, &s, sizeof s);
    s->users++;
  }
}

/* Takes over `ready`; if that is NULL, starts a request. */
static void add_segment(claiming *c, pm_span span, content *ready) {
  ahead_file *a = c->file;
  segment *s = pm_buffer_reserve(&c->claim->segments, sizeof s) ? calloc(1, sizeof *s) : NULL;
  if (s == NULL) {
    pm_release(ready);
    return;
  }
  s->errand.run = fetch;
  s->errand.state = ready != NULL ? PM_REQUEST_DONE : PM_REQUEST_IDLE;
  s->from = a->inner;
  s->span = span;
  s->content = ready;
  s->next = a->segments;
  a->segments = s;
  use(c, s);
  pm_io_pool_hold(a->io_pool, (int64_t)span.size);
  pm_request_start(a->io_pool, &s->errand);
}

static void send_request(claiming *c) {
  if (c->request.size > 0) {
    add_segment(c, c->request, NULL);
  }
  c->request.size = 0;
}

/* Asks for bytes that lie after the request in hand. Returns how far it got. */
static uint64_t request(claiming *c, uint64_t start, uint64_t end) {
  const pm_fetch_limits *limits = pm_io_pool_limits(c->file->io_pool);
  if (c->request.size == 0 || start - end_of(c->request) > limits->gap ||
      end - c->request.offset > limits->range) {
    send_request(c);
    c->request.offset = start;
  }
  const uint64_t before = c->request.size;
  c->request.size = PM_MIN(end - c->request.offset, limits->range);
  c->left -= PM_MIN(c->left, c->request.size - before);
  return end_of(c->request);
}

static void claim_span(claiming *c, pm_span span) {
  ahead_file *a = c->file;
  content *cached = pm_cache_get(a->cache, key_of(a, span));
  if (cached != NULL) {
    add_segment(c, span, cached);
    return;
  }
  if (a->keep) {
    pm_spans_add(&c->claim->to_keep, span.offset, span.size);
  }
  uint64_t at = c->request.size > 0 ? PM_MAX(span.offset, end_of(c->request)) : span.offset;
  while (at < end_of(span) && c->left > 0) {
    uint64_t end = end_of(span);
    segment *s = find(a, at, &end);
    if (s != NULL) {
      use(c, s);
    }
    at = s != NULL ? end_of(s->span) : request(c, at, end);
  }
}

static void claim_sorted(pm_claim *claim, pm_file *file, const pm_span *spans, size_t count,
                         uint64_t most) {
  claiming c = {.file = (ahead_file *)file, .claim = claim, .left = most};
  claim->file = file;
  pthread_mutex_lock(&c.file->lock);
  for (size_t i = 0; i < count && c.left > 0 && spans[i].offset < file->size; i++) {
    if (spans[i].size > 0) {
      claim_span(&c,
                 (pm_span){spans[i].offset, PM_MIN(spans[i].size, file->size - spans[i].offset)});
    }
  }
  send_request(&c);
  pthread_mutex_unlock(&c.file->lock);
}

void pm_claim_add(pm_claim *claim, pm_file *file, pm_buffer *spans, uint64_t most) {
  if (pm_spans_tidy(spans, file) > 0) {
    claim_sorted(claim, file, PM_ITEMS(*spans, pm_span), PM_ITEM_COUNT(*spans, pm_span), most);
  }
}

void pm_claim_span(pm_claim *claim, pm_file *file, pm_span span) {
  claim_sorted(claim, file, &span, 1, UINT64_MAX);
}

/* ---- Reading ---- */

/* Copies from segments for as long as they hold the bytes, and takes those off `span`. Unless
 * `waits`, only segments that have arrived count. */
static paimon_status copy(uint8_t **to, pm_span *span, ahead_file *a, bool waits,
                          paimon_error *err) {
  while (span->size > 0) {
    uint64_t ignored = 0;
    pthread_mutex_lock(&a->lock);
    segment *s = find(a, span->offset, &ignored);
    const bool usable = s != NULL && (waits || pm_request_succeeded(&s->errand));
    if (usable) {
      s->users++;
    }
    pthread_mutex_unlock(&a->lock);
    if (!usable) {
      break;
    }
    const paimon_status status = pm_request_finish(a->io_pool, &s->errand, err);
    if (status == PAIMON_OK) {
      const size_t size = PM_MIN(span->size, end_of(s->span) - span->offset);
      memcpy(*to, s->content->bytes + (span->offset - s->span.offset), size);
      *to += size;
      *span = (pm_span){span->offset + size, span->size - size};
    }
    let_go(a, &s, 1);
    PM_TRY(status);
  }
  return PAIMON_OK;
}

static void keep_span(ahead_file *a, pm_span span) {
  content *kept = span.size <= pm_io_pool_limits(a->io_pool)->range ? content_new(span.size) : NULL;
  if (kept != NULL) {
    uint8_t *to = kept->bytes;
    pm_span rest = span;
    paimon_error ignored;
    if (copy(&to, &rest, a, false, &ignored) == PAIMON_OK && rest.size == 0) {
      pm_cache_put(a->cache, key_of(a, span), kept, span.size);
    }
    pm_release(kept);
  }
}

void pm_claim_release(pm_claim *claim) {
  ahead_file *a = (ahead_file *)claim->file;
  if (a != NULL && !pm_io_pool_was_forked(a->io_pool)) {
    for (size_t i = 0; i < PM_ITEM_COUNT(claim->to_keep, pm_span); i++) {
      keep_span(a, PM_ITEMS(claim->to_keep, pm_span)[i]);
    }
    let_go(a, PM_ITEMS(claim->segments, segment *), PM_ITEM_COUNT(claim->segments, segment *));
  }
  pm_buffer_release(&claim->segments);
  pm_buffer_release(&claim->to_keep);
  claim->file = NULL;
}

/* What to fetch for a read that nobody announced: twice as much each time, while they go forward.
 */
static pm_span guess(ahead_file *a, pm_span wanted) {
  const uint64_t most = PM_MIN(pm_io_pool_stride(a->io_pool), pm_io_pool_room(a->io_pool));
  pthread_mutex_lock(&a->lock);
  const pm_span last = a->recent_span;
  const bool follows = wanted.offset > last.offset && wanted.offset <= end_of(last) + last.size / 2;
  const uint64_t size = PM_MIN(follows ? 2 * last.size : SMALLEST_FETCH, most);
  wanted.size = PM_MAX(wanted.size, size);
  a->recent_span = wanted;
  pthread_mutex_unlock(&a->lock);
  return wanted;
}

static paimon_status ahead_read(pm_file *file, void *into, uint64_t offset, size_t size,
                                paimon_error *err) {
  ahead_file *a = (ahead_file *)file;
  uint8_t *to = into;
  pm_span rest = {offset, size};
  pm_io_pool_use(a->io_pool, size);
  PM_TRY(copy(&to, &rest, a, true, err));
  if (rest.size > 0 && rest.size <= pm_io_pool_room(a->io_pool)) {
    pm_claim claim = {0};
    pm_claim_span(&claim, file, guess(a, rest));
    const paimon_status status = copy(&to, &rest, a, true, err);
    pthread_mutex_lock(&a->lock);
    pm_claim before = a->recent;
    a->recent = claim;
    pthread_mutex_unlock(&a->lock);
    pm_claim_release(&before);
    PM_TRY(status);
  }
  return pm_file_read(a->inner, to, rest.offset, rest.size, err);
}

static void ahead_clear(void *self) {
  ahead_file *a = self;
  pm_claim_release(&a->recent);
  pthread_mutex_destroy(&a->lock);
  pm_release(a->io_pool);
  pm_release(a->inner);
}

paimon_status pm_prefetch_wrap(pm_file **file, pm_io_pool *io_pool, pm_cache *cache,
                               paimon_error *err) {
  ahead_file *a = pm_object_new(sizeof *a, ahead_clear);
  PM_ALLOCATED(a);
  pm_file_stand_in(&a->file, *file, ahead_read);
  a->inner = *file;
  a->io_pool = pm_retain(io_pool);
  a->cache = cache;
  pthread_mutex_init(&a->lock, NULL);
  *file = &a->file;
  return PAIMON_OK;
}

pm_io_pool *pm_prefetch_io_pool(const pm_file *file) {
  return file != NULL && file->read == ahead_read ? ((const ahead_file *)file)->io_pool : NULL;
}

void pm_prefetch_keep(pm_file *file, bool keep) {
  if (pm_prefetch_io_pool(file) != NULL) {
    ((ahead_file *)file)->keep = keep;
  }
}
