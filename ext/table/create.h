/* CREATE VIRTUAL TABLE with column definitions: creating the Paimon table, checking it if it
 * exists, and removing it again on a rollback. */
#pragma once

#include "ext/table/table.h"

/* A Paimon table that the open transaction has created. */
typedef struct creation {
  struct creation *next;
  paimon_table *made;
  bool had_directory;
  /* paimon_os_fork_depth at creation, so that a forked child never removes its parent's table. */
  unsigned fork_depth;
  int depth; /* The number of savepoints that were open when it was created. */
} creation;

/* Opens `t->declared`. Only with `creating` does it create the Paimon table or check the
 * definition. Afterwards `t->args` has only the options that override the table's own. If it
 * created the table, it sets `*made`, even if it then fails, so that the caller can undo that. */
paimon_status create_or_open(creation **made, table *t, bool creating, paimon_error *err);

/* creation_undo removes the Paimon table, and creation_keep does not. Both free `made`, if any. */
void creation_keep(creation *made);
void creation_undo(creation *made, connection *c);
