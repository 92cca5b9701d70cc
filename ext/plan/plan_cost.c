/* A virtual table cannot report a cost that is paid only once, so the cost of building a join index
 * is left out. It is one read of the table, which most other join orders need too. */
#include "ext/plan/plan_cost.h"

#include "ext/plan/pushdown.h"
#include "paimonlite/sys/planner.h"

#define TESTED_ROW_COST 0.125 /* Testing a row in the engine costs less than returning it. */

enum {
  SCAN_COST = 50,
  /* One search of a join index. It is set above a lookup by key, which has no index to build. */
  PROBE_COST = 2 * LOOKUP_COST,
  INDEXED_ROW_COST = 2,  /* One row from a join index in memory. */
  SPILLED_ROW_COST = 64, /* One row from a join index on disk. */
  GUESSED_ROWS = 10000,
  GUESSED_MATCHES = 10,    /* SQLite's own guess for an index without statistics. */
  GUESSED_KEY_MATCHES = 4, /* The rows that share the first column of a primary key. */
  MOST_KEY_MATCHES = 100,
};

/* What the manifests say about the files that may match the plan's constant terms. */
typedef struct statistics {
  double rows;
  int64_t values[MOST_TERMS]; /* Per term: a bound on its column's distinct values, or 0. */
} statistics;

static bool is_partition_column(const table *t, size_t column) {
  return column < t->column_count && table_key_has(t, PAIMON_PARTITION_KEY, t->columns[column]);
}

/* Whether to read manifests for an estimate. We do if a constant may rule out files, or for a join.
 * But if the join's values choose a key or a partition, the query itself may read far fewer. */
static bool is_worth_reading_manifests(const table *t, const plan *p, sqlite3_value **constants) {
  bool narrowed = false;
  bool joins = false;
  bool chosen_later = p->lookup_term != ABSENT || plan_names_version(p);
  for (size_t i = 0; i < p->term_count; i++) {
    narrowed |= constants[i] != NULL;
    joins |= (p->terms[i].uses & TERM_JOINS) != 0;
    chosen_later |= constants[i] == NULL && is_partition_column(t, p->terms[i].column);
  }
  return narrowed || (joins && !chosen_later);
}

static statistics gather_statistics(const table *t, const plan *p, sqlite3_value **constants) {
  statistics s = {.rows = t->known_rows >= 0 ? (double)t->known_rows : GUESSED_ROWS};
  /* `t->declared` is the table as of xConnect. If it has changed since, use just the row count. */
  if (t->known_rows >= 0 && (!is_worth_reading_manifests(t, p, constants) ||
                             t->known_rows != paimon_table_stored_rows(t->declared))) {
    return s;
  }
  paimon_error ignored;
  paimon_scan *planned;
  const pushdown request = {t, t->declared, t->columns, p, constants, TERM_CONSTANT, false};
  if (pushdown_plan(&planned, &request, &ignored) != PAIMON_OK) {
    return s;
  }
  const int64_t rows = paimon_scan_stored_rows(planned);
  if (rows > 0 || t->known_rows >= 0) {
    s.rows = (double)rows;
  }
  for (size_t i = 0; i < p->term_count; i++) {
    if (is_equality(p->terms[i].op) && p->terms[i].column < t->column_count) {
      s.values[i] = paimon_scan_most_values(planned, t->declared, t->columns[p->terms[i].column]);
    }
  }
  paimon_scan_free(planned);
  return s;
}

double plan_cost_rows_per_value(const table *t, size_t column) {
  const size_t *key;
  const plan unfiltered = {0};
  const pushdown request = {t, t->declared, t->columns, &unfiltered, NULL, TERM_CONSTANT, false};
  paimon_error ignored;
  paimon_scan *planned;
  if (paimon_table_key(t->declared, PAIMON_PARTITION_KEY, &key) > 0 ||
      pushdown_plan(&planned, &request, &ignored) != PAIMON_OK) {
    return 0;
  }
  const int64_t values = paimon_scan_most_values(planned, t->declared, t->columns[column]);
  const double rows = (double)paimon_scan_stored_rows(planned);
  paimon_scan_free(planned);
  return values > 0 ? rows / (double)values : 0;
}

static bool is_lower_bound(int op) {
  return op == SQLITE_INDEX_CONSTRAINT_GT || op == SQLITE_INDEX_CONSTRAINT_GE;
}

static bool is_upper_bound(int op) {
  return op == SQLITE_INDEX_CONSTRAINT_LT || op == SQLITE_INDEX_CONSTRAINT_LE;
}

/* Whether an earlier term bounds the same column from the same side. From a > ?1 OR (a = ?1 AND b >
 * ?2), SQLite derives a >= ?1 and adds it to each branch of the OR. If a branch counted both of its
 * bounds, running the branches and sorting would seem cheaper than reading in order. */
static bool repeats_bound(const plan *p, const term *t) {
  bool repeats = false;
  for (const term *earlier = p->terms; earlier < t; earlier++) {
    repeats |=
        earlier->column == t->column && ((is_lower_bound(earlier->op) && is_lower_bound(t->op)) ||
                                         (is_upper_bound(earlier->op) && is_upper_bound(t->op)));
  }
  return repeats;
}

static double share_kept(int op) {
  if (op == SQLITE_INDEX_CONSTRAINT_LIKE) {
    return 0.2;
  }
  return op == SQLITE_INDEX_CONSTRAINT_NE || op == SQLITE_INDEX_CONSTRAINT_ISNOTNULL ? 0.9
         : is_equality(op)                                                           ? 0.1
                                                                                     : 0.4;
}

/* The guessed share of rows that pass the LIKE constraints that we do not push down. We must
 * count them, since SQLite does not lower our estimate for constraints that it checks itself. */
static double share_kept_by_patterns(const sqlite3_index_info *info) {
  double share = 1;
  for (int i = 0; i < info->nConstraint; i++) {
    const struct sqlite3_index_constraint *c = &info->aConstraint[i];
    if (c->usable && c->op == SQLITE_INDEX_CONSTRAINT_LIKE &&
        info->aConstraintUsage[i].argvIndex == 0) {
      share *= share_kept(c->op);
    }
  }
  return share;
}

/* Estimates how many rows match one outer row on all the join terms. `s->values` is only max - min
 * + 1, so where that exceeds half the rows it says little, and we use a fixed guess. */
static double matches(const plan *p, const statistics *s) {
  double rows = s->rows;
  for (size_t i = 0; i < p->term_count; i++) {
    if (p->terms[i].uses & TERM_JOINS) {
      const double values = (double)s->values[i];
      const double guess = i == p->lookup_term ? GUESSED_KEY_MATCHES : GUESSED_MATCHES;
      rows = values > 0 && 2 * values <= rows ? rows / values : rows > guess ? guess : rows * 0.9;
    }
  }
  return rows;
}

/* The bytes that a row takes in a join index, which stores integers in few bytes. */
static double guessed_row_size(const table *t, const plan *p) {
  enum { LINK_SIZE = 12, NUMBER_SIZE = 4, TEXT_SIZE = 24 };
  double size = LINK_SIZE;
  for (size_t column = 0; column < t->column_count && column < 64; column++) {
    if (p->columns_used >> column & 1) {
      size += table_column_form(t, column) <= FORM_TEMPORAL ? NUMBER_SIZE : TEXT_SIZE;
    }
  }
  return size;
}

static bool would_spill(const table *t, const plan *p, double rows) {
  paimon_error ignored;
  int64_t memory;
  return paimon_context_get(&memory, t->connection->context, "memory", &ignored) == PAIMON_OK &&
         rows * guessed_row_size(t, p) > (double)memory;
}

void plan_cost_estimate(sqlite3_index_info *info, const table *t, plan *p,
                        sqlite3_value **constants) {
  const size_t *sorted_by;
  const bool keyed = paimon_table_key(t->declared, PAIMON_SORT_KEY, &sorted_by) > 0;
  const statistics s = gather_statistics(t, p, constants);
  p->stored_rows = s.rows;
  double rows = matches(p, &s);
  double indexed = s.rows;
  bool joins = false;
  bool tests = false;
  for (size_t i = 0; i < p->term_count; i++) {
    const term *e = &p->terms[i];
    if (repeats_bound(p, e)) {
      continue;
    }
    if (e->uses & TERM_JOINS) {
      joins = true;
    } else if (e->uses & TERM_ROWID) {
      rows = is_equality(e->op) ? 1 : rows * 0.4;
      /* With a primary key, finding one row by rowid means merging files, so charge for a scan. */
      tests |= keyed;
    } else if (e->uses & TERM_PUSHED) {
      const bool counted =
          (e->uses & TERM_CONSTANT) && s.values[i] > 0 && 2 * (double)s.values[i] <= s.rows;
      const double share = counted ? 1 / (double)s.values[i] : share_kept(e->op);
      rows *= share;
      indexed *= e->uses & TERM_CONSTANT ? share : 1;
      tests = true;
    }
  }
  if (p->lookup_term != ABSENT) {
    rows = MIN(rows, MOST_KEY_MATCHES);
    info->estimatedCost = LOOKUP_COST + rows;
  } else if (joins) {
    info->estimatedCost =
        PROBE_COST + rows * (would_spill(t, p, indexed) ? SPILLED_ROW_COST : INDEXED_ROW_COST);
  } else {
    info->estimatedCost = SCAN_COST + rows + (tests ? s.rows * TESTED_ROW_COST : 0);
  }
  rows *= share_kept_by_patterns(info);
  info->estimatedRows = rows < 1 ? 1 : (sqlite3_int64)rows;
}

#define BOUNDED_COST 1e6
#define UNBOUNDED_COST 1e12
#define BOUND_MISSED_COST 1e30
#define JOIN_DISCOUNT 0.6

/* Sets the cost of a plan for $changes. The cost is not an estimate; it steers the planner.
 *
 * Asking for changes from an expired snapshot must be an error, and the scan can report that only
 * if it gets the lower bound on _snapshot_id. So a plan with that bound beats every plan without,
 * even if it needs a scan for each side of an OR. A plan that cannot use the bound, because its
 * value comes from a later table of the join, loses to all others.
 *
 * Within each of these classes, no plan costs less than half of another. So SQLite never splits an
 * OR into two scans to save cost, which would return the changes of a key out of order. */
void plan_cost_for_changes(const table *t, sqlite3_index_info *info) {
  bool bounded = false;
  bool missed = false;
  bool joins = false;
  for (int i = 0; i < info->nConstraint; i++) {
    const struct sqlite3_index_constraint *c = &info->aConstraint[i];
    sqlite3_value *constant;
    joins |= info->aConstraintUsage[i].argvIndex > 0 &&
             sqlite3_vtab_rhs_value(info, i, &constant) != SQLITE_OK;
    if ((size_t)c->iColumn < t->column_count && t->columns[c->iColumn] == 0) {
      bounded |= c->usable && (is_lower_bound(c->op) || c->op == SQLITE_INDEX_CONSTRAINT_EQ);
      missed |= !c->usable && is_lower_bound(c->op);
    }
  }
  info->estimatedCost = missed ? BOUND_MISSED_COST : bounded ? BOUNDED_COST : UNBOUNDED_COST;
  info->estimatedCost *= joins ? JOIN_DISCOUNT : 1;
}
