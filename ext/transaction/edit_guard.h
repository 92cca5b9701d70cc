/* While committed rows wait unseen, an UPDATE or DELETE would pass over them. The engine refuses
 * the first row that is changed, but a statement that finds no row never reaches xUpdate, and would
 * seem to have succeeded. */
#pragma once

#include "ext/table/table.h"

/* Comes before a scan of `t`. Fails if rows wait and a running statement updates or deletes in it.
 */
paimon_status edit_guard_check(table *t, paimon_error *err);
