/* An overlay is a write's uncommitted changes, which planning applies to the files of a snapshot.
 * It has a part for each changed partition. The next overlay of the write shares the parts that
 * have not changed since, so a statement's cost does not grow with the transaction. */
#pragma once

#include "engine/scan/partition_index.h"

/* The ordinals (live.h) of an overlay's files start here, far above those of any snapshot. */
#define PM_OVERLAY_ORDINALS ((int64_t)1 << (62 - PM_POSITION_BITS))

/* The changes to one partition. Reference-counted, and the start of a larger struct. */
typedef struct pm_overlay_part {
  pm_object object;
  pm_slice partition;
  uint64_t hash;   /* From pm_partition_hash. */
  size_t position; /* Parts are read in this order. */
  pm_buffer added; /* The new files, as pm_live_file. Read even if `hides_level_zero` is set. */
  /* The snapshot's files that have lost rows, as pm_live_file with `deletions` set, in the order of
   * their ordinals. */
  pm_buffer masked;
  bool is_written; /* Whether rows were written to the partition, even if they left no file. */
} pm_overlay_part;

/* A set of parts, in a hash trie whose nodes never change. A zeroed one is empty. */
typedef struct pm_overlay_parts {
  const struct pm_overlay_node *root; /* Reference-counted. */
  /* Totals over the parts. */
  size_t added_files;
  int64_t added_rows;
  size_t masked_files;
  size_t written_partitions;
} pm_overlay_parts;

/* Adds and retains `part`, in the place of any of its partition. Copies of `parts` that have
 * retained the root are not affected. */
paimon_status pm_overlay_put(pm_overlay_parts *parts, const pm_overlay_part *part,
                             paimon_error *err);
/* The part of a partition, whose type is `row`, or NULL. */
const pm_overlay_part *pm_overlay_find(const pm_overlay_parts *parts, const paimon_type *row,
                                       pm_slice partition);
/* Fills the empty `out` with pointers to parts, in their order. They are those with one of
 * `hashes`, a buffer of uint64_t, or all parts if that is empty. */
paimon_status pm_overlay_list(pm_buffer *out, const pm_overlay_parts *parts,
                              const pm_buffer *hashes, paimon_error *err);

/* Reference-counted. engine/write/edit/view.c makes overlays, as the start of a larger struct. */
typedef struct pm_overlay {
  pm_object object;
  pm_overlay_parts parts;
  /* The snapshot's files, with their deletion vectors, if the write has listed them; else NULL. */
  const pm_partition_index *stored;
  /* Whether an overwrite replaces the snapshot's files in a partition. NULL if it replaces none. */
  bool (*hides)(const struct pm_overlay *overlay, pm_slice partition);
} pm_overlay;
