/* Tables with column definitions: making one, checking one that exists, and taking one back. */
#pragma once

#include "ext/table/table.h"

/* A table that this transaction made. */
typedef struct creation {
  struct creation *next;
  paimon_table *made;
  bool had_directory;
  unsigned fork_depth; /* After fork() the table is the parent's to keep or take back. */
  int depth;           /* The savepoints that it was made under. */
} creation;

/* Opens `t->declared`. Only when `creating` does it make the table or check the definition. Leaves
 * in `t->args` the options that override, without those that the table was made with. If it made
 * the table, `*made` says so, even on failure. */
paimon_status create_or_open(creation **made, table *t, bool creating, paimon_error *err);

/* Both free the creation, and accept NULL. */
void creation_keep(creation *made);
void creation_undo(creation *made, connection *c);
