/* An overlay is a write's uncommitted changes, which planning applies to the files of a
 * snapshot. */
#pragma once

#include "engine/scan/live.h"

/* The ordinals (live.h) of an overlay's files start here, far above those of any snapshot. */
#define PM_OVERLAY_ORDINALS ((int64_t)1 << (62 - PM_POSITION_BITS))

/* Reference-counted. engine/write/edit/view.c makes overlays, as the start of a larger struct. */
typedef struct pm_overlay {
  pm_object object;
  pm_buffer added; /* The new files, as pm_live_file. Read even if `hides_level_zero` is set. */
  /* The snapshot's files that have lost rows, as pm_live_file with `deletions` set, in the order of
   * their ordinals. */
  pm_buffer masked;
  /* Whether an overwrite replaces the snapshot's files in a partition. NULL if it replaces none. */
  bool (*hides)(const struct pm_overlay *overlay, pm_slice partition);
} pm_overlay;
