/* Brings sorted streams together in key order, a chunk of whole keys at a time. */
#pragma once

#include "engine/data/vector/interleave.h"
#include "engine/read/read.h"
#include "engine/scan/live.h"

typedef struct pm_key_merge pm_key_merge;

/* Valid until the next call on the merge. */
typedef struct pm_chunk {
  const paimon_vector *const *batches; /* By stream; NULL for one that has ended. */
  const pm_live_file *const *files;    /* That each batch is from; NULL for other streams. */
  size_t stream_count;
  pm_place *places; /* The records in key order. The caller may reorder them. */
  size_t count;
  uint32_t *group_starts; /* Where each key's records start, then `count`. */
  size_t group_count;
  bool one_source; /* The records are consecutive rows of one batch. */
  bool at_end;
} pm_chunk;

/* A merge of `count` streams of `read`, whose output has the key's columns. */
paimon_status pm_key_merge_new(pm_key_merge **out, const pm_read *read, size_t count,
                               paimon_error *err);
/* Where the caller stores each stream before the first chunk. The merge then owns it. */
pm_stream **pm_key_merge_input(pm_key_merge *merge, size_t index);
/* The file that a stream's last batch was from. */
typedef const pm_live_file *(*pm_stream_origin)(const pm_stream *stream);
/* Between chunks, has `relay` stand in for an input that has not ended. Returns that input, which
 * the caller then owns. */
pm_stream *pm_key_merge_divert(pm_key_merge *merge, size_t index, pm_stream *relay,
                               pm_stream_origin origin);
/* Does a bounded amount of work, so a chunk may be empty before the end. */
paimon_status pm_key_merge_next(pm_chunk *out, pm_key_merge *merge, paimon_error *err);
/* One column of the current chunk's records at `places`, at least one. */
paimon_status pm_key_merge_column(paimon_vector **out, pm_key_merge *merge, size_t position,
                                  const pm_place *places, size_t count, paimon_error *err);
void pm_key_merge_free(pm_key_merge *merge);
