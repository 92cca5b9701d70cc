/* Reads partitions that old pypaimon encoded unlike Java (the "short form" in
 * meta/binary_row.h). */
#pragma once

#include "engine/read/read.h"

/* Replaces `*live` with a copy, in `arena`, whose partition is encoded as Java does. A time in the
 * short form may be wrong, whereas the name of the partition's folder is right. So as a check, this
 * fails unless the file is in the folder that the recorded values name. */
paimon_status pm_lengthen_partition(const pm_live_file **live, pm_arena *arena,
                                    const pm_store *store, paimon_error *err);
