/* Following the changes of a table from one snapshot to the next. */
#ifndef PAIMONLITE_PAIMON_STREAM_H
#define PAIMONLITE_PAIMON_STREAM_H

#include "paimon_read.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Plans a table's changes one snapshot at a time, including snapshots that are committed after the
 * table was opened. Read its splits like any others, with the builder that it was made from. */
typedef struct paimon_stream_scan paimon_stream_scan;

/* Where a stream starts, as in Paimon's `scan.mode`. The FULL modes first give all the rows of one
 * snapshot, and then the changes after it. */
typedef enum paimon_startup {
  PAIMON_START_LATEST_FULL,
  PAIMON_START_COMPACTED_FULL,     /* The last compaction's snapshot, or else the latest. */
  PAIMON_START_FROM_SNAPSHOT_FULL, /* Snapshot `start`, or the earliest if it has expired. */
  PAIMON_START_LATEST,             /* The changes since the table was opened. */
  PAIMON_START_FROM_SNAPSHOT,      /* The changes from snapshot `start` on. */
  PAIMON_START_FROM_TIMESTAMP,     /* The changes from `start` on, in epoch milliseconds. */
} paimon_startup;

/* Open the builder's table with "$changes" after its location. Each row then starts with its
 * snapshot's id and its kind, such as insert or delete. A consumer is a name under which the table
 * records a reader's position, and that position overrides `startup`. If `consumer` is NULL, the
 * option consumer-id gives the name. With PAIMON_START_LATEST_FULL, Java's default, the options
 * scan.mode, scan.snapshot-id, scan.timestamp and scan.timestamp-millis choose the start. */
PAIMON_API paimon_status paimon_stream_scan_new(paimon_stream_scan **out,
                                                const paimon_read_builder *builder,
                                                paimon_startup startup, int64_t start,
                                                const char *consumer, paimon_error *err);
PAIMON_API void paimon_stream_scan_free(paimon_stream_scan *stream);
/* Gives the splits of the next snapshot that has changes. It never waits: if there is no such
 * snapshot yet, `*out` has no splits. Fails with PAIMON_NOT_FOUND if the snapshot that is due has
 * expired or lies beyond the table's end. A failure leaves the position unchanged. */
PAIMON_API paimon_status paimon_stream_scan_plan(paimon_scan **out, paimon_stream_scan *stream,
                                                 paimon_error *err);
/* Returns the id of the next snapshot to plan, or 0 if the start has not been determined yet. To
 * resume there later, pass the id to paimon_stream_scan_restore. */
PAIMON_API int64_t paimon_stream_scan_checkpoint(const paimon_stream_scan *stream);
PAIMON_API void paimon_stream_scan_restore(paimon_stream_scan *stream, int64_t checkpoint);
/* Records `checkpoint` as the position of the scan's consumer, if it has one. */
PAIMON_API paimon_status paimon_stream_scan_notify_checkpoint_complete(paimon_stream_scan *stream,
                                                                       int64_t checkpoint,
                                                                       paimon_error *err);
/* Records the snapshot that a consumer needs next, which keeps it and later ones from expiring.
 * Fails if that snapshot has expired, or lies beyond the next one to be committed. */
PAIMON_API paimon_status paimon_table_consume(const paimon_table *table, const char *consumer,
                                              int64_t next_snapshot, paimon_error *err);

#ifdef __cplusplus
}
#endif

#endif
