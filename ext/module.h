/* The callbacks of the virtual table module "paimon", apart from xBestIndex and the hooks of
 * ext/transaction/transaction.h. */
#pragma once

#include "ext/host.h"

/* ext/table/connect.c */
int table_create(sqlite3 *db, void *aux, int argc, const char *const *argv, sqlite3_vtab **out,
                 char **message);
int table_connect(sqlite3 *db, void *aux, int argc, const char *const *argv, sqlite3_vtab **out,
                  char **message);
int table_disconnect(sqlite3_vtab *vtab);
/* xDestroy, for DROP TABLE. It never deletes data. */
int table_destroy(sqlite3_vtab *vtab);
/* xBegin. It refuses a table that cannot be written to. */
int table_begin(sqlite3_vtab *vtab);

/* ext/cursor/cursor.c */
int cursor_open(sqlite3_vtab *vtab, sqlite3_vtab_cursor **out);
int cursor_close(sqlite3_vtab_cursor *base);
int cursor_filter(sqlite3_vtab_cursor *base, int number, const char *text, int argc,
                  sqlite3_value **argv);
int cursor_next(sqlite3_vtab_cursor *base);
int cursor_eof(sqlite3_vtab_cursor *base);
int cursor_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column);
int cursor_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *out);

/* ext/transaction/update.c */
int update_row(sqlite3_vtab *vtab, int argc, sqlite3_value **argv, sqlite3_int64 *rowid);
