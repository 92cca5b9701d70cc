/* paimon_attach and paimon_refresh: a warehouse's databases as schemas. */
#pragma once

#include "ext/connection.h"

/* A database of a warehouse, and the memory schema that lists its tables. */
typedef struct mount {
  struct mount *next;
  char *warehouse;
  char *database;
  char *schema;
  bool is_being_listed;
} mount;

/* Whether paimon_attach made this schema. */
bool is_mounted(const connection *c, const char *schema);
/* The mount of this schema, or NULL. */
mount *find_mount(const connection *c, const char *schema);
/* Removes the slashes at the end. Those of a root, as in "/" and "file:///", stay. */
void drop_last_slashes(char *location);
void mounts_free(mount *first);
