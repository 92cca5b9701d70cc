/* Expires old snapshots, and deletes the files that only they needed. */
#pragma once

#include "engine/meta/store.h"

/* Expires the snapshots that the table's options allow, unless it is write-only. Errors are
 * ignored, since the commit has succeeded. paimon_table_expire reports them. */
void pm_expire_after_commit(const pm_store *store);
