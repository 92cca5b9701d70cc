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

/* Takes batches on several threads at once, in no particular order. */
typedef struct pm_batch_sink {
  /* `batch` is borrowed and has rows. Calls that run at the same time have different slots, and
   * slot 0 is the consumer's thread. The batch's rows have the positions from `position` on. These
   * are below 2^63, ascend with gaps in the order in which the rows would be handed out, and are
   * the same on every run. A long call should return early if pm_io_check fails. */
  paimon_status (*take)(void *context, const paimon_vector *batch, size_t slot, uint64_t position,
                        paimon_error *err);
  void *context;
  size_t slots; /* The most threads that may work, the consumer's included. */
} pm_batch_sink;

/* Use this instead of pm_pipeline_next to hand every batch to `sink`, on the thread that made it.
 * If the read is known to be `long_read`, threads start sooner. Afterwards no thread uses the sink,
 * and the pipeline can only be freed. */
paimon_status pm_pipeline_drain(pm_pipeline *pipeline, const pm_batch_sink *sink, bool long_read,
                                paimon_error *err);
/* Waits for the batches that workers are making, and frees the streams. Accepts NULL. */
void pm_pipeline_free(pm_pipeline *pipeline);
