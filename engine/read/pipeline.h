/* Runs a series of streams ahead of their consumer, on worker threads, and hands out their batches
 * in order. The consumer works too, whenever it would otherwise wait. Workers start only once a
 * read has proved long, and end with the pipeline, so an idle process has none. */
#pragma once

#include "engine/read/read.h"

typedef struct pm_pipeline pm_pipeline;

/* Gives the next stream, or NULL after the last. Called on the consumer's thread. */
typedef paimon_status (*pm_stream_source)(pm_stream **out, void *context, paimon_error *err);

/* Takes its number of threads and its memory from `context`, unless `tuning` says otherwise.
 * `courier`, which may be NULL, is that of the streams; it is stopped with the pipeline. */
paimon_status pm_pipeline_new(pm_pipeline **out, const paimon_context *context,
                              const pm_read_tuning *tuning, pm_prefetcher *prefetcher,
                              pm_stream_source source, void *source_context, pm_interrupt interrupt,
                              paimon_error *err);
/* The next batch that has rows, or NULL at the end. Do not call it again after a failure. */
paimon_status pm_pipeline_next(paimon_vector **out, pm_pipeline *pipeline, paimon_error *err);
/* Waits for the steps in progress, and frees the streams. Accepts NULL. */
void pm_pipeline_free(pm_pipeline *pipeline);
