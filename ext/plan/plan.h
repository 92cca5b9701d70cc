/* xBestIndex, and the plan that it passes to xFilter. A "term" is a constraint that the plan uses,
 * and it is "pushed" if the engine filters by it.
 *
 * idxStr starts with the plan in words, for EXPLAIN QUERY PLAN. After that text's NUL, at the
 * offset idxNum, lies a `plan`. Its terms match xFilter's first arguments one for one. */
#pragma once

#include "ext/statement/bytecode.h"
#include "ext/statement/statement_text.h"
#include "ext/table/table.h"

/* sqlite3_vtab_in works only for the first 32 constraints. */
enum { MOST_TERMS = 32 };
enum { MOST_ORDER_TERMS = 16 };

/* The flags in a term's `uses`. The `paimon_` names are our collations for times and decimals. */
enum {
  TERM_PUSHED = 1,     /* It becomes a predicate of the engine. */
  TERM_CONSTANT = 2,   /* Its value is in the statement's text. */
  TERM_LIST = 4,       /* It is an IN, whose value is the whole list. */
  TERM_JOINS = 8,      /* It is an equality whose value may vary, so a join index can serve it. */
  TERM_FOLDS = 16,     /* It compares under NOCASE or RTRIM. */
  TERM_VERSION = 32,   /* It is on a hidden column, and chooses a snapshot or a tag. */
  TERM_ROWID = 64,     /* It bounds the rowid. */
  TERM_TIMES = 128,    /* It compares under paimon_time. */
  TERM_DECIMALS = 256, /* It compares under paimon_decimal. */
  TERM_OMITTED = 512,  /* SQLite does not test it again, so its predicate must be exact. */
  /* It may be from an ON clause, so it must not be pushed if the statement has an outer join. */
  TERM_MAY_BE_ON = 1024,
  TERM_PATTERN =
      2048, /* It is a LIKE or GLOB that the engine matches in full, not by its prefix. */
};

typedef struct term {
  uint32_t column;
  uint8_t op; /* SQLITE_INDEX_CONSTRAINT_EQ and so on. */
  uint16_t uses;
} term;

typedef struct order_term {
  uint32_t column; /* A declared column, or the number after the last one for the rowid. */
  bool descending;
} order_term;

/* Facts about the statement that xBestIndex is not told. xFilter finds out each one when it first
 * needs it, and it stays true for as long as the statement stays prepared. */
typedef struct findings {
  bool knows_traits;
  statement_traits traits;
  bool knows_row_values;
  in_loops row_values;   /* The terms that are columns of a row-value IN. */
  bool has_checked_sort; /* See ext/plan/late_filter.h. */
  bool knows_lone_min;
  bool is_lone_min; /* Whether SQLite uses the rows only for min() of `min_column`. */
  uint32_t min_column;
  bool knows_target;
  bool writes_virtual_table;
} findings;

typedef struct plan {
  uint64_t serial;    /* Identifies the plan's plan_state within the connection. */
  bool writes_paimon; /* Whether it last ran within a write to Paimon; see rounding.h. */
  uint64_t columns_used;
  double stored_rows; /* An estimate for the files that it reads; 0 for a lookup of one row. */
  /* The term that is an equality on the first column that files are sorted by, or ABSENT. */
  size_t lookup_term;
  size_t term_count;
  term terms[MOST_TERMS];
  size_t order_count; /* If not 0, SQLite relies on the rows coming in this order. */
  order_term order[MOST_ORDER_TERMS];
  bool sorts; /* Whether the engine gets that order by sorting (sorting.h), not from the files. */
  /* How many rows SQLite will probably take from a sort, or -1 for all. The values of these two
   * arguments of xFilter are added to it. They count from 1, and are 0 if there is none. */
  int64_t expected_rows;
  size_t limit_argument;
  size_t offset_argument;
  uint64_t steps_checksum; /* For ext/plan/replan.c, if the plan sorts. */
  findings found;
} plan;

int plan_best_index(sqlite3_vtab *vtab, sqlite3_index_info *info);

/* For xFilter: returns the traits of the statement that runs the plan. */
statement_traits plan_traits(plan *p, const table *t);
/* For xFilter: finds the statement's traits now, if they decide whether a term may be pushed. */
void plan_prepare_pushdown(plan *p, const table *t);
/* Whether SQLite passes the query's LIMIT among the constraints. */
bool plan_has_limit(const sqlite3_index_info *info);
/* Whether the query gives the table a version argument, as in t(u.id), that this plan does not get.
 * That happens when CROSS JOIN puts t before u, and the plan would read the wrong version. We tell
 * from the argument's bit in colUsed. In an UPDATE, or with 63 or more columns, that bit says
 * nothing, and xColumn reports the error instead. */
bool plan_misses_argument(const plan *p, const table *t);

/* How SQL spells one of the SQLITE_INDEX_CONSTRAINT_ operators; NULL for one that we never use. */
const char *operator_text(int op);
/* Appends the plan in words to `text`. `constants` has each term's value, or NULL where it is not
 * known. */
void plan_describe(sqlite3_str *text, const table *t, const plan *p,
                   sqlite3_value *const *constants);

static inline bool is_null_test(int op) {
  return op == SQLITE_INDEX_CONSTRAINT_ISNULL || op == SQLITE_INDEX_CONSTRAINT_ISNOTNULL;
}

static inline bool is_pattern_match(int op) {
  return op == SQLITE_INDEX_CONSTRAINT_LIKE || op == SQLITE_INDEX_CONSTRAINT_GLOB;
}

static inline bool is_equality(int op) {
  return op == SQLITE_INDEX_CONSTRAINT_EQ || op == SQLITE_INDEX_CONSTRAINT_IS;
}

static inline bool plan_names_version(const plan *p) {
  return p->term_count > 0 && (p->terms[0].uses & TERM_VERSION);
}

/* Finds the plan from xFilter's idxNum and idxStr. We allocated that memory, so xFilter may write
 * its findings there. */
static inline plan *plan_of(int number, const char *text) {
  return (plan *)(void *)(text + number);
}
