/* Snapshot expiry. */
#pragma once

#include "engine/meta/store.h"

/* Expires what the options let go, unless the table is write-only. A failure or refusal is none of
 * the commit's, and paimon_table_expire tells its cause. */
void pm_expire_after_commit(const pm_store *store);
