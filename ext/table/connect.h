/* The callbacks through which SQLite creates, connects, disconnects and drops a Paimon table. */
#pragma once

#include "ext/host.h"

int table_create(sqlite3 *db, void *aux, int argc, const char *const *argv, sqlite3_vtab **out,
                 char **message);
int table_connect(sqlite3 *db, void *aux, int argc, const char *const *argv, sqlite3_vtab **out,
                  char **message);
int table_disconnect(sqlite3_vtab *vtab);
/* xDestroy, for DROP TABLE. It never deletes data. */
int table_destroy(sqlite3_vtab *vtab);
/* xBegin. It refuses a table that cannot be written to. */
int table_begin(sqlite3_vtab *vtab);
