/* Runs a series of streams ahead of their consumer, on a thread pool, and hands out their batches
 * in order. The consumer's thread runs streams too, whenever it would otherwise wait. Threads start
 * only once a read has turned out to be long, and they end with the pipeline. */
#pragma once

#include "engine/read/read.h"

typedef struct pm_pipeline pm_pipeline;

/* Gives the next stream, or NULL after the last. Called on the consumer's thread. */
typedef paimon_status (*pm_stream_source)(pm_stream **out, void *context, paimon_error *err);

/* `context` must outlive the pipeline. It gives the memory budget, and the number of threads unless
 * `tuning` sets that. `prefetcher` is the one that the streams use, or NULL. The pipeline shares
 * the prefetcher's thread pool, and freeing the pipeline stops that pool. */
paimon_status pm_pipeline_new(pm_pipeline **out, const paimon_context *context,
                              const pm_read_tuning *tuning, pm_prefetcher *prefetcher,
                              pm_stream_source source, void *source_context, pm_interrupt interrupt,
                              paimon_error *err);
/* The next batch that has rows, or NULL at the end. Do not call it again after a failure. */
paimon_status pm_pipeline_next(paimon_vector **out, pm_pipeline *pipeline, paimon_error *err);
/* Waits for the batches that workers are making, and frees the streams. Accepts NULL. */
void pm_pipeline_free(pm_pipeline *pipeline);
