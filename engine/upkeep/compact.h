/* Compaction. */
#ifndef PAIMON_UPKEEP_COMPACT_H
#define PAIMON_UPKEEP_COMPACT_H

#include "engine/base/interrupt.h"
#include "engine/write/changes.h"

/* Does the compaction that is due in the buckets of `committed->added`, which has just been
 * published, and commits it as `user` and `identifier`. `store` is the writer's, from before that
 * commit, and is not write-only. The names in `committed` may not be those published.
 * `interrupt` does not stop a compaction that rows or their changelog wait for. */
paimon_status pm_compact_after_commit(const pm_store *store, const pm_changes *committed,
                                      const char *user, int64_t identifier, pm_interrupt interrupt,
                                      paimon_error *err);

#endif
