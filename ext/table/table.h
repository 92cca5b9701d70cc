/* One virtual table: its arguments, and the columns that it declared. */
#pragma once

#include "ext/connection.h"
#include "ext/cursor/text_pool.h"
#include "ext/statement/long_numbers.h"
#include "ext/table/arguments.h"
#include "ext/values/values.h"

/* Tells one run of a statement that writes from another. */
typedef struct statement_mark {
  sqlite3_stmt *statement;
  uint64_t transaction;
  int64_t changes;
} statement_mark;

typedef struct table {
  union {
    participant member;
    struct {
      sqlite3_vtab base;
      connection *connection;
      bool joined;
    };
  };
  char *schema;
  char *name;
  arguments args;
  /* The table as it was when its columns were declared; NULL if that failed with `failure`. */
  paimon_table *declared;
  paimon_error failure;
  /* Each declared column's position in `declared`. */
  size_t *columns;
  size_t column_count;
  /* Two hidden columns follow them: one takes the argument of t(3), and the next shows the version.
   * A table that has room for only one uses it for both. */
  size_t version_column;
  /* Whether the last of `columns` is hidden. Arguments go to the first hidden column, so SQLite is
   * then told of it after those two. */
  bool hides_last_column;
  bool has_decimals; /* Whether a declared column is one. */
  char **aliases;    /* With `columns=`, for each declared column the name after its AS, or NULL. */
  int64_t known_rows; /* As of the latest read; -1 if unknown. */

  /* While `replan.epoch` of the connection is `declined_epoch`, a bit for each column, modulo 64,
   * whose equalities xBestIndex must leave to SQLite. */
  uint64_t declined;
  uint64_t declined_epoch;

  text_pool texts;
  size_t cursor_count;
  uint64_t rowid_pin; /* The serial of the pin that the latest rowids came from. */
  /* Where its rows go, as long as the transaction's epoch is `writer_epoch`. */
  struct writer *writer;
  uint64_t writer_epoch;
  long_numbers numbers; /* Those of the statement `numbers_of`, which wrote to this table. */
  statement_mark numbers_of;
  size_t *sources; /* For each of the writer's columns, the declared one or ABSENT. */
} table;

/* How table_open departs from the table's arguments. All zeros gives its latest state. */
typedef struct opening {
  size_t ignored_options; /* So many options at the end of the list are left out. */
  paimon_option version;  /* If it has a key, this option is added to choose a snapshot. */
  bool despite_damage;    /* The table opens even if its newest snapshot is damaged. */
} opening;

/* Opens the Paimon table at the location of `t`. The caller frees `*out`. */
paimon_status table_open(paimon_table **out, const table *t, opening how, paimon_error *err);

/* Fails, with the reason, on a table that takes no writes. */
paimon_status table_check_writable(const table *t, paimon_error *err);

/* Our number for a column that SQLite numbers so. The rowid stays negative. */
static inline int table_column_number(const table *t, int declared) {
  const int last = (int)t->column_count - 1;
  return !t->hides_last_column || declared < last ? declared
         : declared == (int)t->version_column     ? last
                                                  : declared + 1;
}

/* The name that SQL knows it by. */
const char *table_column_name(const table *t, size_t column);
form table_column_form(const table *t, size_t column);
const paimon_type *table_column_type(const table *t, size_t column);
/* Whether the column at `position` in `t->declared` is part of that key. */
bool table_key_has(const table *t, paimon_key which, size_t position);
/* Whether it is the system table with this suffix, such as "$changes". */
bool table_is_system(const table *t, const char *suffix);

/* Sets `positions[c]` to where `opened` has declared column c, following field ids, or names if the
 * table has been replaced or made anew. A version of the past may lack a column, which is then
 * ABSENT; any other mismatch is an error with advice. */
paimon_status table_map_columns(size_t *positions, const table *t, const paimon_table *opened,
                                bool is_time_travel, paimon_error *err);

/* Fails with the advice to refresh, because the column is no longer as it was declared. */
paimon_status table_refuse_changed(const table *t, const char *column, paimon_error *err);

/* Finds a table by the name that a user gave to a function, with or without its schema. It is valid
 * until the next SQL statement runs. */
paimon_status table_find(table **out, connection *c, const char *name, paimon_error *err);
