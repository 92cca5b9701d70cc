/* A remote file whose bytes can be fetched before they are read.
 *
 * A reader claims the spans that it is going to need. Those that lie close together become one
 * request, the requests run side by side, and the bytes stay until the last claim on them is
 * released. Claims are only hints: any read gives the right bytes, and a fetch that fails matters
 * only to a read that needs it. */
#pragma once

#include "engine/io/cache/cache.h"
#include "engine/io/cache/io_pool.h"

typedef struct pm_span {
  uint64_t offset;
  uint64_t size;
} pm_span;

/* Appends to a buffer of pm_span. What lies outside the file is left out when it is claimed. */
static inline void pm_spans_add(pm_buffer *spans, uint64_t offset, uint64_t size) {
  pm_buffer_append(spans, &(pm_span){offset, size}, sizeof(pm_span));
}

/* Sorts the spans, drops repeats, and returns how many bytes they take, at most the file's size. */
uint64_t pm_spans_tidy(pm_buffer *spans, const pm_file *file);

/* Puts a file that takes claims in the place of `*file`. */
paimon_status pm_prefetch_wrap(pm_file **file, pm_io_pool *io_pool, pm_cache *cache,
                               paimon_error *err);
/* NULL unless the file takes claims. */
pm_io_pool *pm_prefetch_io_pool(const pm_file *file);
/* Whether spans that are claimed from now on go into the cache; at first they do not. They are
 * looked for there in any case. */
void pm_prefetch_keep(pm_file *file, bool keep);

/* Zero-initialised is empty. */
typedef struct pm_claim {
  pm_file *file; /* Must outlive the claim. */
  pm_buffer segments;
  pm_buffer to_keep;
} pm_claim;

/* Starts to fetch `spans`, which it sorts, and adds them to the claim. It stops once it has asked
 * for `most` bytes, or memory runs out. */
void pm_claim_add(pm_claim *claim, pm_file *file, pm_buffer *spans, uint64_t most);
/* The same for one span. */
void pm_claim_span(pm_claim *claim, pm_file *file, pm_span span);
/* Interrupts the requests that no other claim needs. */
void pm_claim_release(pm_claim *claim);
