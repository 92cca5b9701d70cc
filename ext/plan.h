/* xBestIndex, and what it passes to xFilter.
 *
 * idxStr is the plan in words, for EXPLAIN QUERY PLAN. After its NUL, idxNum bytes from its start,
 * lies a `plan`, whose terms match xFilter's arguments one for one. */
#ifndef PAIMON_EXT_PLAN_H
#define PAIMON_EXT_PLAN_H

#include "ext/table.h"

/* SQLite can say which constraints are IN lists only for so many. */
enum { MOST_TERMS = 32 };
enum { MOST_ORDER_TERMS = 16 };

/* What a term is used for; it may be several. */
enum {
  TERM_PUSHED = 1,   /* It becomes a predicate. */
  TERM_CONSTANT = 2, /* Its value is in the statement's text. */
  TERM_LIST = 4,     /* It is an IN, whose value is the whole list. */
  TERM_JOINS = 8,    /* An equality whose value may vary, by which a join index can be probed. */
  TERM_FOLDS = 16,   /* It compares under NOCASE or RTRIM. */
  TERM_VERSION = 32, /* It is on the hidden column. */
  TERM_ROWID = 64,   /* It bounds the rowid. */
};

typedef struct term {
  uint32_t column;
  uint8_t op; /* SQLITE_INDEX_CONSTRAINT_EQ and so on. */
  uint8_t uses;
} term;

typedef struct order_term {
  uint32_t column; /* The one after the last is the rowid. */
  bool descending;
} order_term;

typedef struct plan {
  uint64_t serial; /* Unique within the connection. */
  uint64_t columns_used;
  size_t lookup_term; /* The equality on the column that files are sorted by, or ABSENT. */
  size_t term_count;
  term terms[MOST_TERMS];
  size_t order_count; /* If not 0, SQLite relies on the rows coming in this order. */
  order_term order[MOST_ORDER_TERMS];
} plan;

int plan_best_index(sqlite3_vtab *vtab, sqlite3_index_info *info);

static inline bool plan_names_version(const plan *p) {
  return p->term_count > 0 && (p->terms[0].uses & TERM_VERSION);
}

static inline const plan *plan_of(int number, const char *text) {
  return (const plan *)(const void *)(text + number);
}

#endif
