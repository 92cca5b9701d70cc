/* Resolves the names in a parsed SELECT by SQLite's rules. Wherever those are in doubt, or differ
 * between versions, it declines with PAIMON_UNSUPPORTED. */
#pragma once

#include "ext/query/syntax/parser.h"

typedef struct resolver {
  connection *connection;
  sql_statement *statement;
  int depth;
  /* The size of the tree so far if nothing in it were shared. It is limited, since aliases and
   * common table expressions can make it grow exponentially. */
  size_t size;
  size_t paimon_table_count;
  const char *context; /* The innermost view or common table expression being resolved, or NULL. */
  size_t guess_count;  /* How many names have matched no column and been taken as values. */
} resolver;

/* The WITH clauses that a table's name can refer to, from the innermost. */
typedef struct with_scope {
  const sql_select *select; /* NULL in the scope that a view starts. */
  const struct with_scope *outer;
  const char *schema; /* Within a stored view, the schema to which its names belong. */
} with_scope;

/* The selects that a column's name can refer to, from the innermost. */
typedef struct name_scope {
  sql_select *select;
  const struct name_scope *outer;
  const with_scope *with;
  bool sees_aliases;
} name_scope;

/* `outer` and `with` may be NULL. */
paimon_status resolve_select(sql_select *select, resolver *r, const name_scope *outer,
                             const with_scope *with, paimon_error *err);
/* Finds the tables of the scope's select, turns USING into ON, and expands each *. */
paimon_status resolve_sources(resolver *r, const name_scope *scope, paimon_error *err);
/* Accepts NULL. */
paimon_status resolve_expr(sql_expr *expr, resolver *r, const name_scope *scope, paimon_error *err);

/* Turns `expr` into a copy of the result at `index`. */
paimon_status resolve_to_result(sql_expr *expr, resolver *r, const sql_select *select, size_t index,
                                paimon_error *err);
/* Adds one to the size of the tree, and returns false if that is too much. `state` is the resolver.
 * resolver_check_size then fails. */
sql_visitor resolver_count;
paimon_status resolver_check_size(const resolver *r, paimon_error *err);

/* These two give an index, or ABSENT. */
size_t source_find_column(const sql_source *source, const char *name);
size_t select_find_alias(const sql_select *select, const char *name);
/* Whether `name` is what qualifies the source's columns. */
bool source_is_called(const sql_source *source, const char *name);
