/* Fetches the bytes of remote files before they are read.
 *
 * A reader announces the spans that it is going to need, in a pm_prefetch. Spans that lie close
 * together become one request, the requests run in parallel, and their bytes stay in memory until
 * the last pm_prefetch that covers them is released. Announcements are only hints: any read gives
 * the right bytes, and a fetch that fails matters only to a read that needs it. */
#pragma once

#include "engine/base/budget.h"
#include "engine/base/os/thread.h"
#include "engine/base/pool.h"
#include "engine/io/cache/cache.h"

/* ---- What the files of one reader share ---- */

typedef struct pm_fetch_limits {
  size_t threads;  /* With 0, a request is made by the first thread that needs its result. */
  uint64_t memory; /* The most bytes that may be fetched ahead and held at one time. */
  uint64_t range;  /* The most that one request asks for. */
  uint64_t gap;    /* Two spans become one request if at most this many bytes lie between them. */
  paimon_budget *budget; /* If not NULL, less is fetched ahead when this budget runs low. */
} pm_fetch_limits;

/* Reference-counted (engine/base/object.h) and thread-safe. */
typedef struct pm_prefetcher {
  pm_object object;
  pm_fetch_limits limits;
  pm_pool *pool;                  /* Runs the requests, as blocking tasks. */
  _Atomic uint64_t used;          /* The bytes that have been read so far. */
  pm_mutex lock;                  /* Guards what follows. */
  uint64_t held;                  /* The bytes that are in memory or on their way. */
  paimon_reservation reservation; /* Charges `held` to the budget, if there is one. */
} pm_prefetcher;

paimon_status pm_prefetcher_new(pm_prefetcher **out, pm_fetch_limits limits, paimon_error *err);
/* How many more bytes may be fetched ahead now. */
uint64_t pm_prefetcher_room(pm_prefetcher *prefetcher);
/* How many bytes to fetch at a time. It grows with `used`, so a short scan wastes little. */
uint64_t pm_prefetcher_stride(const pm_prefetcher *prefetcher);

/* ---- Files ---- */

/* Replaces `*file` with a file that owns it and can prefetch. */
paimon_status pm_prefetch_wrap(pm_file **file, pm_prefetcher *prefetcher, pm_cache *cache,
                               paimon_error *err);
/* NULL unless the file comes from pm_prefetch_wrap. */
pm_prefetcher *pm_prefetcher_of(const pm_file *file);
/* Sets whether the bytes of spans that are announced from now on are also kept in the pm_cache. By
 * default they are not. Spans are looked up in that cache either way. */
void pm_prefetch_keep(pm_file *file, bool keep);

/* ---- Announcing ---- */

typedef struct pm_span {
  uint64_t offset;
  uint64_t size;
} pm_span;

/* Appends to a buffer of pm_span. Bytes outside the file are allowed, and are not fetched. */
static inline void pm_spans_add(pm_buffer *spans, uint64_t offset, uint64_t size) {
  pm_buffer_append(spans, &(pm_span){offset, size}, sizeof(pm_span));
}

/* Sorts the spans, drops repeats, and returns how many bytes they take, at most the file's size. */
uint64_t pm_spans_tidy(pm_buffer *spans, const pm_file *file);

/* Announced spans of one file. Zero-initialised is empty. */
typedef struct pm_prefetch {
  pm_file *file;      /* Must outlive this. */
  pm_buffer segments; /* Pointers to the requests that cover the spans. */
  pm_buffer to_keep;  /* The spans that go into the cache when this is released. */
} pm_prefetch;

/* Sorts `spans`, starts to fetch them, and adds them to `prefetch`. It stops once it has asked for
 * `most` bytes, or memory runs out. */
void pm_prefetch_add(pm_prefetch *prefetch, pm_file *file, pm_buffer *spans, uint64_t most);
void pm_prefetch_span(pm_prefetch *prefetch, pm_file *file, pm_span span);
/* Releases the spans. Bytes that no other pm_prefetch needs are freed, or their request stopped. */
void pm_prefetch_release(pm_prefetch *prefetch);
