/* Spreads one rewrite over threads. While the calling thread merges, tasks decode the next batches
 * of each input and encode the earlier ones. The files are the same as on one thread. */
#pragma once

#include "engine/base/pool.h"
#include "engine/write/files/data_writer.h"

/* Like pm_run_stream_new, but decodes ahead on `pool`, which must outlive the stream. */
paimon_status pm_decode_stage_new(pm_stream **out, pm_pool *pool, const pm_read *read, pm_run run,
                                  paimon_error *err);
/* The file that gave the last batch of such a stream. */
const pm_live_file *pm_decode_stage_origin(const pm_stream *stream);

/* Batches on their way between two stages. */
typedef struct pm_parcel {
  pm_buffer items;
  size_t bytes;
} pm_parcel;

/* Writes batches in the order given. Set `pool` and `is_remote`, and zero the rest. With no pool,
 * it writes each batch at once. Its writers, and their changes, belong to it until it is finished
 * or released. */
typedef struct pm_encode_stage {
  pm_task task;
  pm_pool *pool;
  bool is_remote;
  bool is_started;
  pm_parcel filling;
  pm_parcel writing; /* It belongs to `task` while that is started. */
} pm_encode_stage;

/* Retains the batch. It may report the failure of an earlier one. */
paimon_status pm_encode_stage_write(pm_encode_stage *stage, pm_data_writer *writer,
                                    const paimon_vector *batch, paimon_error *err);
/* Waits until all batches have been given to their writers. */
paimon_status pm_encode_stage_finish(pm_encode_stage *stage, paimon_error *err);
void pm_encode_stage_release(pm_encode_stage *stage);
