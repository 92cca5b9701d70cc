/* A plan in words, which EXPLAIN QUERY PLAN shows. */
#pragma once

#include "ext/plan/plan.h"

/* How SQL spells one of the SQLITE_INDEX_CONSTRAINT_ operators; NULL for one that we never use. */
const char *operator_text(int op);

/* Appends the words to `text`. `constants` has each term's value, or NULL where it is not known. */
void plan_describe(sqlite3_str *text, const table *t, const plan *p,
                   sqlite3_value *const *constants);
