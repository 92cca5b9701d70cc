/* The first half of planning: lists the files in the partitions and buckets that a read may need,
 * grouped by bucket. plan.h has the second half. */
#pragma once

#include "engine/base/interrupt.h"
#include "engine/scan/file_set.h"
#include "engine/scan/section.h"

typedef struct pm_scan_request {
  const pm_store *store;
  const pm_predicate *filter; /* Over the columns of the store's schema. */
  bool top_level_only;        /* Whether to read only the highest compaction level, as $ro does. */
  const int32_t *buckets;
  size_t bucket_count; /* How many `buckets` to read in each partition; 0 for all. */
  int32_t shard;
  int32_t shard_count; /* Reads part number `shard` of this many disjoint parts; 0 for all. */
  pm_counters *counters;
  pm_interrupt interrupt;
  /* If not NULL, the files to read in place of those of the store's snapshot. */
  const pm_file_set *file_set;
  /* Whether to look for files in the wrong bucket (placement.h) even if no bucket is ruled out. */
  bool examines_placement;
} pm_scan_request;

typedef enum pm_reading {
  PM_READ_STATE,   /* The table as of a snapshot. */
  PM_READ_RECORDS, /* Stored records, without merging those of one key. */
  PM_READ_DIFF,    /* The difference between the tables as of two snapshots. */
} pm_reading;

typedef struct pm_bucket_files {
  pm_run files;
  pm_run before; /* For PM_READ_DIFF: the files that only the earlier snapshot has. */
} pm_bucket_files;

typedef struct pm_gathered {
  pm_reading reading;
  /* Each has at least one file. Their files lie in one array, in the order of the buckets. */
  pm_bucket_files *buckets;
  size_t count;
  bool misplaced; /* Whether a file was found in the wrong bucket, so that a key may be in any. */
} pm_gathered;

/* `live` must start empty, and afterwards only keeps the manifests alive. `*out` is in `arena`. */
paimon_status pm_gather(pm_gathered *out, pm_arena *arena, pm_live *live,
                        const pm_scan_request *request, paimon_error *err);
