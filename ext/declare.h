/* Telling SQLite a table's columns. */
#ifndef PAIMON_EXT_DECLARE_H
#define PAIMON_EXT_DECLARE_H

#include "ext/table.h"

/* Chooses `t->columns` among those of `t->declared`, and declares them. */
paimon_status declare_columns(table *t, paimon_error *err);

#endif
