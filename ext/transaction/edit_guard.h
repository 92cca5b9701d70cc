/* Refuses an UPDATE or DELETE while some committed rows are hidden from readers until a compaction,
 * because it would miss those rows. The engine refuses the first row that is changed. But a
 * statement that finds no row never reaches xUpdate, and without this check would seem to have
 * succeeded. */
#pragma once

#include "ext/table/table.h"

/* Call it before a scan of `t`. It fails if `t` has hidden rows and a running statement updates it
 * or deletes from it. */
paimon_status edit_guard_check(table *t, paimon_error *err);
