/* Declares a virtual table's columns to SQLite. */
#pragma once

#include "ext/table/table.h"

/* Chooses `t->columns` among those of `t->declared`, and declares them. */
paimon_status declare_columns(table *t, paimon_error *err);
