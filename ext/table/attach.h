/* The SQL functions paimon_attach and paimon_refresh, which show Paimon databases as schemas. */
#pragma once

#include "ext/connection.h"

/* A "mount": a Paimon database, and the attached in-memory schema that lists its tables. */
typedef struct mount {
  struct mount *next;
  char *warehouse;
  char *database;
  char *schema;
  bool is_being_listed;
} mount;

bool is_mounted(const connection *c, const char *schema);
mount *find_mount(const connection *c, const char *schema);
/* Removes trailing slashes, except those of a root such as "/" or "file:///". */
void drop_last_slashes(char *location);
void mounts_free(mount *first);
