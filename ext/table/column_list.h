/* The `columns` option: which of a table's columns a virtual table shows, and under which names.
 *
 *   columns='id, sensor_*, "a, b" AS pair' */
#pragma once

#include "ext/table/table.h"

/* Sets the table's `columns`, `column_count` and `aliases`. The default is every column. */
paimon_status column_list_choose(table *t, paimon_error *err);
