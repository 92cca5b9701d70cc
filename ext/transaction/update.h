/* xUpdate, which applies one row of an INSERT, UPDATE or DELETE. */
#pragma once

#include "ext/host.h"

int update_row(sqlite3_vtab *vtab, int argc, sqlite3_value **argv, sqlite3_int64 *rowid);
