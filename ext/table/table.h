/* The state of one virtual table, and helpers for its columns. A "column" is numbered among those
 * that we declared to SQLite, and a "position" among the fields of a Paimon table. */
#pragma once

#include "ext/connection.h"
#include "ext/cursor/text_pool.h"
#include "ext/statement/long_numbers.h"
#include "ext/table/arguments.h"
#include "ext/values/values.h"

/* Identifies one run of a statement that writes. */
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
  /* The Paimon table as it was when its columns were declared. If it could not be opened, this is
   * NULL and `failure` says why. */
  paimon_table *declared;
  paimon_error failure;
  /* Each declared column's position in `declared`. */
  size_t *columns;
  size_t column_count;
  /* The number of the hidden column _paimon_version, which shows the snapshot read. It follows
   * _paimon_argument, which takes the 3 of t(3). At SQLite's column limit, one column does both. */
  size_t version_column;
  /* Whether the last of `columns` is hidden, as in $snapshots. It is declared after the two above,
   * since SQLite gives the 3 of t(3) to the first hidden column. See table_column_number. */
  bool hides_last_column;
  bool has_decimals; /* Whether any declared column is a decimal. */
  /* With `columns=`: each declared column's name after AS, or NULL if it has none. */
  char **aliases;
  int64_t known_rows; /* The number of stored rows at the latest read; -1 if unknown. */
  /* In a sample, how many rows shared a value of the sort key's first column; 0 if none is taken.
   */
  size_t rows_per_key_start;

  /* A bit for each column, modulo 64, whose equalities xBestIndex must leave to SQLite. It is valid
   * only while `declined_epoch` equals the connection's `replan.epoch`. See
   * ext/plan/row_value_in.h. */
  uint64_t declined;
  uint64_t declined_epoch;

  text_pool texts;
  size_t cursor_count;
  uint64_t rowid_pin; /* Which open snapshot (pin.h) the latest rowids refer to, for xUpdate. */
  /* The writer of this table's rows. It is stale unless `writer_epoch` is the transaction's. */
  struct writer *writer;
  uint64_t writer_epoch;
  long_numbers numbers; /* The numbers of over 15 digits in the statement `numbers_of`. */
  statement_mark numbers_of;
  size_t *sources; /* For each position in the writer's table, its declared column or ABSENT. */
} table;

/* How table_open departs from the table's arguments. All zeros gives its latest state. */
typedef struct opening {
  size_t ignored_options; /* The number of options to leave out, from the end of the list. */
  paimon_option version;  /* If it has a key, this option is added to choose a snapshot. */
  bool despite_damage;    /* The table opens even if its newest snapshot is damaged. */
} opening;

/* Opens the Paimon table at the location of `t`. The caller frees `*out`. */
paimon_status table_open(paimon_table **out, const table *t, opening how, paimon_error *err);

/* Chooses `t->columns` among those of `t->declared`, and declares them to SQLite. */
paimon_status declare_columns(table *t, paimon_error *err);

/* Tells SQLite whether views and triggers may use the virtual table that is being connected.
 * `origin` is its location or its SELECT, or NULL if that is not known. */
void table_declare_trust(connection *c, const char *schema, const char *origin, bool creating);

/* Fails, with the reason, if the table cannot be written to. */
paimon_status table_check_writable(const table *t, paimon_error *err);

/* Translates SQLite's number for a column into ours. The rowid stays negative. */
static inline int table_column_number(const table *t, int declared) {
  const int last = (int)t->column_count - 1;
  return !t->hides_last_column || declared < last ? declared
         : declared == (int)t->version_column     ? last
                                                  : declared + 1;
}

/* The column's name in SQL, which may be an alias. */
const char *table_column_name(const table *t, size_t column);
form table_column_form(const table *t, size_t column);
const paimon_type *table_column_type(const table *t, size_t column);
/* Whether the field at `position` in `t->declared` is part of the key `which`. */
bool table_key_has(const table *t, paimon_key which, size_t position);
/* Whether it is the system table with this suffix, such as "$changes". */
bool table_is_system(const table *t, const char *suffix);

/* Sets `positions[c]` to the position of declared column c in `opened`. It matches by field id, or
 * by name if the table has been replaced or created again. With `is_time_travel` a column may be
 * missing, and is then ABSENT. Any other mismatch is an error. */
paimon_status table_map_columns(size_t *positions, const table *t, const paimon_table *opened,
                                bool is_time_travel, paimon_error *err);

/* Fails with the advice to refresh, because the column is no longer as it was declared. */
paimon_status table_refuse_changed(const table *t, const char *column, paimon_error *err);

/* Finds a table by the name that a user gave to a function, with or without its schema. The pointer
 * is valid until the next SQL statement runs. */
paimon_status table_find(table **out, connection *c, const char *name, paimon_error *err);
