#include "ext/plan/sorting.h"

#include "ext/plan/ordering.h"
#include "paimonlite/sys/planner.h"

_Static_assert((int)MOST_ORDER_TERMS <= (int)PAIMON_MOST_SORT_KEYS, "a term needs a key");

enum {
  SORTED_ROW_COST = 16, /* About what SQLite assumes for a sort of its own. */
  GUESSED_LIMIT = 100,  /* For a LIMIT whose value SQLite will not give. */
  /* From this release on, a GROUP BY with a matching ORDER BY may look like an ORDER BY alone. */
  FIRST_HOST_TO_HIDE_GROUPS = 3051000,
  FEWEST_ROWS_TO_SAMPLE = 50000,
};

/* A TIME may lie outside one day, and SQLite then orders it by its text. */
static bool sorts_alike(const table *t, const paimon_type *type, bool ties_are_free) {
  return form_of(type, t->args.exact_decimals) == FORM_REAL ||
         (paimon_type_kind(type) != PAIMON_TIME && ordering_is_alike(t, type, ties_are_free));
}

/* Rows that tie for SQLite must keep the order of a plain scan, so they must tie for us too. */
bool sorting_is_possible(const plan *p, const table *t) {
  for (size_t i = 0; i < p->order_count; i++) {
    const size_t column = p->order[i].column;
    if (column < t->column_count &&
        (!sorts_alike(t, table_column_type(t, column), false) ||
         (table_column_form(t, column) == FORM_STRING && !is_utf8(t->connection->db)))) {
      return false;
    }
  }
  /* A column that is fetched late (ext/cursor/cursor.c) would make us sort again. */
  const bool knows_columns = p->columns_used >> 63 == 0 || p->columns_used == UINT64_MAX;
  return knows_columns && !plan_names_version(p) && p->lookup_term == ABSENT;
}

static bool is_limit_or_offset(int op) {
  return op == SQLITE_INDEX_CONSTRAINT_LIMIT || op == SQLITE_INDEX_CONSTRAINT_OFFSET;
}

/* Whether this may be a bound that SQLite has derived from the prefix of a LIKE that we push. */
static bool follows_from_pattern(const plan *p, const struct sqlite3_index_constraint *c) {
  bool follows = false;
  for (const term *e = p->terms; e < p->terms + p->term_count; e++) {
    follows |= e->op == SQLITE_INDEX_CONSTRAINT_LIKE && (int)e->column == c->iColumn;
  }
  return follows && (c->op == SQLITE_INDEX_CONSTRAINT_GE || c->op == SQLITE_INDEX_CONSTRAINT_LT);
}

/* Whether the engine applies every condition that we can see, so that it sorts no needless rows. */
static bool pushes_all(const plan *p, const sqlite3_index_info *info) {
  for (int i = 0; i < info->nConstraint; i++) {
    const struct sqlite3_index_constraint *c = &info->aConstraint[i];
    const int argument = info->aConstraintUsage[i].argvIndex;
    const bool is_pushed = argument > 0 && (p->terms[argument - 1].uses & TERM_PUSHED);
    if (!is_pushed && !is_limit_or_offset(c->op) && !follows_from_pattern(p, c)) {
      return false;
    }
  }
  return true;
}

static bool may_join(const plan *p) {
  bool joins = false;
  for (const term *e = p->terms; e < p->terms + p->term_count; e++) {
    joins |= (e->uses & TERM_JOINS) != 0;
  }
  return joins;
}

/* max(x) arrives as ORDER BY x DESC. We take it for that if the query uses no other column, except
 * in conditions whose values are constants. */
static bool looks_like_max(const plan *p) {
  if (p->order_count != 1 || !p->order[0].descending || p->order[0].column >= 63) {
    return false;
  }
  uint64_t explained = (uint64_t)1 << p->order[0].column;
  for (const term *e = p->terms; e < p->terms + p->term_count; e++) {
    if (!(e->uses & TERM_CONSTANT)) {
      return false;
    }
    explained |= e->column < 63 ? (uint64_t)1 << e->column : 0;
  }
  return (p->columns_used & ~explained) == 0;
}

/* If the table is large and its first rows have few distinct keys, how many of them share one.
 * Otherwise it is 0, and so after an error, which the query will report when it runs. */
static size_t sample_keys(const plan *p, const table *t, sqlite3_value **constants) {
  const pushdown request = {t, t->declared, t->columns, p, constants, TERM_CONSTANT, false};
  paimon_error ignored;
  paimon_read_builder *builder = NULL;
  paimon_scan *planned = NULL;
  paimon_sort_key keys[MOST_ORDER_TERMS];
  paimon_sort_request sort;
  size_t rows_per_key = 0;
  if (sorting_request(&sort, keys, &request, &ignored) == PAIMON_OK &&
      pushdown_builder(&builder, NULL, &request, &ignored) == PAIMON_OK &&
      paimon_scan_plan(&planned, builder, &ignored) == PAIMON_OK &&
      paimon_scan_stored_rows(planned) >= FEWEST_ROWS_TO_SAMPLE) {
    sort.builder = builder;
    sort.scan = planned;
    if (paimon_sort_sample_keys(&rows_per_key, &sort, &ignored) != PAIMON_OK) {
      rows_per_key = 0;
    }
  }
  paimon_scan_free(planned);
  paimon_read_builder_free(builder);
  return rows_per_key;
}

static bool can_sample(const table *t) {
  return paimon_table_can_order(t->declared) &&
         paimon_table_stored_rows(t->declared) >= FEWEST_ROWS_TO_SAMPLE;
}

size_t sorting_rows_per_key(const table *t, const size_t *columns, size_t count) {
  plan p = {.order_count = count, .expected_rows = -1};
  for (size_t i = 0; i < count; i++) {
    p.order[i].column = (uint32_t)columns[i];
  }
  return can_sample(t) ? sample_keys(&p, t, NULL) : 0;
}

bool sorting_may_find_many_keys(const table *t, const size_t *columns, size_t count) {
  return can_sample(t) && sorting_rows_per_key(t, columns, count) == 0;
}

/* Adds a LIMIT or an OFFSET to a number of rows, where -1 stands for all. */
static int64_t add_rows(int64_t rows, sqlite3_value *value, bool is_offset) {
  const int64_t count = sqlite3_value_int64(value);
  if (count < 0 && is_offset) {
    return rows;
  }
  return rows < 0 || count < 0 || count > INT64_MAX - rows ? -1 : rows + count;
}

/* Notes the LIMIT and the OFFSET if they are literals, and otherwise asks for them in xFilter.
 * SQLite still applies both. */
static void use_limit(plan *p, sqlite3_index_info *info) {
  size_t last_argument = p->term_count;
  for (int i = 0; i < info->nConstraint; i++) {
    const struct sqlite3_index_constraint *c = &info->aConstraint[i];
    const bool is_offset = c->op == SQLITE_INDEX_CONSTRAINT_OFFSET;
    sqlite3_value *literal;
    if (!is_limit_or_offset(c->op)) {
      continue;
    }
    if (sqlite3_vtab_rhs_value(info, i, &literal) == SQLITE_OK) {
      p->expected_rows = add_rows(p->expected_rows, literal, is_offset);
    } else if (c->usable && last_argument < MOST_TERMS) {
      info->aConstraintUsage[i].argvIndex = (int)++last_argument;
      *(is_offset ? &p->offset_argument : &p->limit_argument) = last_argument;
    } else if (p->expected_rows >= 0 && p->expected_rows < GUESSED_LIMIT) {
      p->expected_rows = GUESSED_LIMIT;
    }
  }
}

bool sorting_choose(plan *p, const table *t, sqlite3_index_info *info, sqlite3_value **constants) {
  enum { ORDER_BY = 0, GROUP_BY = 1 };
  const int purpose = sqlite3_vtab_distinct(info);
  const bool is_limited = plan_has_limit(info);
  /* SQLite gives the LIMIT only in a query of one table, so an equality is then not a join. */
  if (purpose > GROUP_BY || t->connection->replan.declines_sort || !pushes_all(p, info) ||
      (!is_limited && may_join(p)) || !sorting_is_possible(p, t)) {
    return false;
  }
  if (purpose == ORDER_BY && is_limited) {
    use_limit(p, info);
  } else if (purpose == ORDER_BY && looks_like_max(p)) {
    p->expected_rows = 1;
  } else if (purpose == GROUP_BY || (sqlite3_libversion_number() >= FIRST_HOST_TO_HIDE_GROUPS &&
                                     sample_keys(p, t, constants) > 0)) {
    p->expected_rows = -1;
  } else {
    return false;
  }
  /* Without this, a scan would seem cheaper than the lookups of an OR, after which SQLite sorts. */
  info->estimatedCost += is_limited ? 0 : (double)info->estimatedRows * SORTED_ROW_COST;
  p->sorts = true;
  return true;
}

static int64_t expected_rows(const pushdown *request) {
  const plan *p = request->plan;
  if (request->required != 0) {
    return -1; /* The read is for a join index, or for an estimate. */
  }
  int64_t rows = p->expected_rows;
  if (p->limit_argument != 0) {
    rows = add_rows(rows, request->values[p->limit_argument - 1], false);
  }
  if (p->offset_argument != 0) {
    rows = add_rows(rows, request->values[p->offset_argument - 1], true);
  }
  return rows;
}

paimon_status sorting_request(paimon_sort_request *out, paimon_sort_key *keys,
                              const pushdown *request, paimon_error *err) {
  const plan *p = request->plan;
  const table *t = request->table;
  *out = (paimon_sort_request){
      .keys = keys, .key_count = p->order_count, .expected_rows = expected_rows(request)};
  for (size_t i = 0; i < p->order_count; i++) {
    const size_t column = p->order[i].column;
    keys[i] = (paimon_sort_key){PAIMON_ROW_LOCATOR, p->order[i].descending};
    if (column == t->column_count) {
      continue;
    }
    /* The plan relies on this column's type, which another program may have changed. */
    keys[i].column = request->positions[column];
    if (keys[i].column == ABSENT ||
        !sorts_alike(t, paimon_type_field_type(paimon_table_type(request->opened), keys[i].column),
                     i + 1 == p->order_count)) {
      return table_refuse_changed(t, table_column_name(t, column), err);
    }
  }
  return PAIMON_OK;
}
