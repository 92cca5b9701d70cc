/* Has SQLite prepare a running statement again, so that it gets another plan. xFilter asks for that
 * when the statement's text or bytecode shows what xBestIndex was not told. It returns
 * SQLITE_SCHEMA, and sqlite3_step then prepares the statement and runs it from the start. */
#pragma once

#include "ext/plan/plan.h"

/* For xBestIndex: records that a statement is being planned, and that `p` is a plan for it. */
void replan_note_planning(connection *c, plan *p);

/* Whether `statement`, which runs the plan, can start over without repeating a row or a write. It
 * may be NULL, and then cannot. */
paimon_status replan_is_possible(bool *out, const connection *c, const plan *p,
                                 sqlite3_stmt *statement, paimon_error *err);
/* Whether the application would not even notice. Only then may we do it for the sake of speed. */
bool replan_is_harmless(const connection *c, const plan *p, sqlite3_stmt *statement);

/* Returns the code that xFilter must return. */
int replan_request(connection *c, sqlite3_stmt *statement);
