/* Reads partition values in the "short form" of old pypaimon (see engine/meta/binary_row.h). */
#pragma once

#include "engine/read/read.h"

/* Replaces `*live` with a copy, in `arena`, whose partition has Java's form. The short form can
 * hold a wrong time. The name of the partition's folder has the true one, so this fails unless the
 * file is in the folder that the recorded values lead to. */
paimon_status pm_lengthen_partition(const pm_live_file **live, pm_arena *arena,
                                    const pm_store *store, paimon_error *err);
