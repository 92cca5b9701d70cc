/* paimon_attach and paimon_refresh: a warehouse's databases as schemas. */
#ifndef PAIMON_EXT_ATTACH_H
#define PAIMON_EXT_ATTACH_H

#include "ext/connection.h"

typedef struct mount mount;

void attach_function(sqlite3_context *context, int argc, sqlite3_value **argv);
void refresh_function(sqlite3_context *context, int argc, sqlite3_value **argv);

/* Whether `location` is that of a REST catalog, or of a table in one. */
bool is_server_url(const char *location);
/* Whether paimon_attach made this schema. */
bool is_mounted(const connection *c, const char *schema);
void mounts_free(mount *first);

#endif
