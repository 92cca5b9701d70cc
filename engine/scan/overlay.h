/* Changes that are not committed yet, laid over a store's snapshot. */
#pragma once

#include "engine/scan/live.h"

/* The ordinals of an overlay's files start here, far above those of any snapshot. */
#define PM_OVERLAY_ORDINALS ((int64_t)1 << (62 - PM_POSITION_BITS))

/* Shared (engine/base/object.h), and the first member of its maker's own struct. */
typedef struct pm_overlay {
  pm_object object;
  pm_buffer added;  /* Of pm_live_file. They are visible even at level 0. */
  pm_buffer masked; /* Of pm_live_file, by ascending ordinal: the snapshot's, with `deletions`. */
  /* Whether the snapshot's files in a partition are replaced; NULL if none are. */
  bool (*hides)(const struct pm_overlay *overlay, pm_slice partition);
} pm_overlay;

/* Applies it to the files of the snapshot, which are all that `live` has. Only the added files that
 * `filter` wants join them. */
paimon_status pm_overlay_apply(pm_live *live, const pm_overlay *overlay,
                               const pm_live_filter *filter, paimon_error *err);

/* The file with this ordinal in a buffer of pm_live_file that ascend by it, or NULL. */
const pm_live_file *pm_live_file_find(const pm_buffer *files, int64_t ordinal);
/* For qsort. */
int pm_live_file_by_ordinal(const void *a, const void *b);
