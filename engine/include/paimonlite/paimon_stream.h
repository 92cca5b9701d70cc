/* Following the changes of a table. The conventions are those of paimon.h. */
#ifndef PAIMONLITE_PAIMON_STREAM_H
#define PAIMONLITE_PAIMON_STREAM_H

#include "paimon_read.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Streaming ---- */

/* Plans a table's changes one snapshot after another, including those committed after the table
 * was opened. Its splits are read like any others, with the builder that it was made from. */
typedef struct paimon_stream_scan paimon_stream_scan;

/* Paimon's `scan.mode`. The FULL ones begin with the rows of a snapshot, then follow the next. */
typedef enum paimon_startup {
  PAIMON_START_LATEST_FULL,
  PAIMON_START_COMPACTED_FULL,     /* The last compaction; the latest snapshot if there is none. */
  PAIMON_START_FROM_SNAPSHOT_FULL, /* Snapshot `start`; the earliest if that has expired. */
  PAIMON_START_LATEST,             /* The changes after the table's snapshot. */
  PAIMON_START_FROM_SNAPSHOT,      /* Those from snapshot `start` on. */
  PAIMON_START_FROM_TIMESTAMP,     /* Those retained from `start` on, in epoch milliseconds. */
} paimon_startup;

/* `builder` is of a table opened with the suffix $changes, whose first two columns are the
 * snapshot's id and the row kind. With PAIMON_START_LATEST_FULL, which is Java's default, the
 * table's options scan.mode, scan.snapshot-id and scan.timestamp choose the start. If `consumer` is
 * NULL, the option consumer-id names it. If the consumer has a recorded position, the scan starts
 * there instead. */
PAIMON_API paimon_status paimon_stream_scan_new(paimon_stream_scan **out,
                                                const paimon_read_builder *builder,
                                                paimon_startup startup, int64_t start,
                                                const char *consumer, paimon_error *err);
PAIMON_API void paimon_stream_scan_free(paimon_stream_scan *stream);
/* The splits of the next snapshot that has changes; none if there is no such snapshot yet. It never
 * waits. PAIMON_NOT_FOUND if the position has expired or lies beyond the table's end. A failure
 * leaves the position as it was. */
PAIMON_API paimon_status paimon_stream_scan_plan(paimon_scan **out, paimon_stream_scan *stream,
                                                 paimon_error *err);
/* The id of the next snapshot to plan; 0 while the start is open. */
PAIMON_API int64_t paimon_stream_scan_checkpoint(const paimon_stream_scan *stream);
PAIMON_API void paimon_stream_scan_restore(paimon_stream_scan *stream, int64_t checkpoint);
/* Records `checkpoint` as the position of the scan's consumer, if it has one. */
PAIMON_API paimon_status paimon_stream_scan_notify_checkpoint_complete(paimon_stream_scan *stream,
                                                                       int64_t checkpoint,
                                                                       paimon_error *err);
/* Records a consumer's position, which keeps that snapshot and later ones from expiring. Refuses
 * one that has expired already, or that lies beyond the next to be committed. */
PAIMON_API paimon_status paimon_table_consume(const paimon_table *table, const char *consumer,
                                              int64_t next_snapshot, paimon_error *err);

/* ---- Keeping a copy ---- */

#ifdef __cplusplus
}
#endif

#endif
