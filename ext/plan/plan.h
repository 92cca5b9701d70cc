/* xBestIndex, and what it passes to xFilter.
 *
 * idxStr is the plan in words, for EXPLAIN QUERY PLAN. After its NUL, idxNum bytes from its start,
 * lies a `plan`, whose terms match xFilter's arguments one for one. */
#pragma once

#include "ext/statement/bytecode.h"
#include "ext/statement/statement_text.h"
#include "ext/table/table.h"

/* SQLite can say which constraints are IN lists only for so many. */
enum { MOST_TERMS = 32 };
enum { MOST_ORDER_TERMS = 16 };

/* What a term is used for; it may be several. */
enum {
  TERM_PUSHED = 1,     /* It becomes a predicate. */
  TERM_CONSTANT = 2,   /* Its value is in the statement's text. */
  TERM_LIST = 4,       /* It is an IN, whose value is the whole list. */
  TERM_JOINS = 8,      /* An equality whose value may vary, by which a join index can be probed. */
  TERM_FOLDS = 16,     /* It compares under NOCASE or RTRIM. */
  TERM_VERSION = 32,   /* It is on a hidden column. */
  TERM_ROWID = 64,     /* It bounds the rowid. */
  TERM_TIMES = 128,    /* It compares under paimon_time. */
  TERM_DECIMALS = 256, /* It compares under paimon_decimal. */
  TERM_OMITTED = 512,  /* SQLite does not test it again, so its predicate must be exact. */
  TERM_MAY_BE_ON = 1024, /* It must not be pushed if the statement has an outer join. */
};

typedef struct term {
  uint32_t column;
  uint8_t op; /* SQLITE_INDEX_CONSTRAINT_EQ and so on. */
  uint16_t uses;
} term;

typedef struct order_term {
  uint32_t column; /* The one after the last is the rowid. */
  bool descending;
} order_term;

/* What xBestIndex is not told about the statement, and xFilter finds out when it first needs to.
 * Each part holds for as long as the statement stays prepared. */
typedef struct findings {
  bool knows_traits;
  statement_traits traits;
  bool knows_row_values;
  in_loops row_values; /* The terms that are columns of a row-value IN. */
  bool knows_target;
  bool writes_virtual_table;
} findings;

typedef struct plan {
  uint64_t serial; /* Unique within the connection. */
  uint64_t columns_used;
  size_t lookup_term; /* The equality on the column that files are sorted by, or ABSENT. */
  size_t term_count;
  term terms[MOST_TERMS];
  size_t order_count; /* If not 0, SQLite relies on the rows coming in this order. */
  order_term order[MOST_ORDER_TERMS];
  findings found;
} plan;

int plan_best_index(sqlite3_vtab *vtab, sqlite3_index_info *info);

/* For xFilter: those of the statement that runs the plan. */
statement_traits plan_traits(plan *p, const table *t);
/* For xFilter: finds those traits if they decide whether a term may be pushed. */
void plan_prepare_pushdown(plan *p, const table *t);
/* Whether SQLite offers the query's LIMIT. */
bool plan_has_limit(const sqlite3_index_info *info);
/* Whether the table has an argument that SQLite has withheld, as it does when CROSS JOIN puts the
 * table before the one that the argument comes from. Such a plan must not run. In an UPDATE, and
 * from the 64th column on, colUsed cannot tell; there xColumn finds out. */
bool plan_misses_argument(const plan *p, const table *t);

static inline bool is_null_test(int op) {
  return op == SQLITE_INDEX_CONSTRAINT_ISNULL || op == SQLITE_INDEX_CONSTRAINT_ISNOTNULL;
}

static inline bool is_equality(int op) {
  return op == SQLITE_INDEX_CONSTRAINT_EQ || op == SQLITE_INDEX_CONSTRAINT_IS;
}

static inline bool plan_names_version(const plan *p) {
  return p->term_count > 0 && (p->terms[0].uses & TERM_VERSION);
}

/* The memory is ours although SQLite keeps it, so xFilter may record its findings there. */
static inline plan *plan_of(int number, const char *text) {
  return (plan *)(void *)(text + number);
}
