/* xUpdate: one row of an INSERT, UPDATE or DELETE. */
#ifndef PAIMON_EXT_UPDATE_H
#define PAIMON_EXT_UPDATE_H

#include "ext/host.h"

int update_row(sqlite3_vtab *vtab, int argc, sqlite3_value **argv, sqlite3_int64 *rowid);

#endif
