#include "ext/plan/plan.h"

#include "ext/plan/ordering.h"
#include "ext/plan/pattern.h"
#include "ext/plan/plan_cost.h"
#include "ext/plan/replan.h"
#include "ext/plan/row_value_in.h"
#include "paimonlite/sys/planner.h"

#define FAILING_PLAN_COST 1e40

typedef struct planning {
  table *table;
  sqlite3_index_info *info;
  plan plan;
  /* A copy of each term's value, or NULL if it is not known. */
  sqlite3_value *constants[MOST_TERMS];
  builtins host;
} planning;

/* The column of constraint `i`, which is negative for the rowid. */
static int column_of(const planning *p, int i) {
  return table_column_number(p->table, p->info->aConstraint[i].iColumn);
}

/* SQLite's colUsed, in our numbering of columns, which differs if the last one is hidden. */
static uint64_t columns_used(const table *t, const sqlite3_index_info *info) {
  if (!t->hides_last_column) {
    return info->colUsed;
  }
  uint64_t used = 0;
  for (int i = 0; i <= (int)t->version_column; i++) {
    used |= (uint64_t)(info->colUsed >> i & 1) << table_column_number(t, i);
  }
  return used;
}

/* Whether the constraint may come from the ON clause of an outer join, where filtering by it would
 * lose rows. Before SQLite 3.51.1, xBestIndex gets !=, LIKE, GLOB and NOT NULL for the left table
 * of a LEFT JOIN as if they stood in WHERE. It gets the LIMIT only in a query of one table, which
 * is safe. Otherwise xFilter has to look for an outer join in the statement's text. */
static bool may_belong_to_outer_join(const sqlite3_index_info *info, int op) {
  enum { FIRST_MENDED_HOST = 3051001 };
  return (op == SQLITE_INDEX_CONSTRAINT_NE || is_pattern_match(op) ||
          op == SQLITE_INDEX_CONSTRAINT_ISNOTNULL) &&
         sqlite3_libversion_number() < FIRST_MENDED_HOST && !plan_has_limit(info);
}

bool plan_has_limit(const sqlite3_index_info *info) {
  bool limited = false;
  for (int i = 0; i < info->nConstraint; i++) {
    limited |= info->aConstraint[i].op == SQLITE_INDEX_CONSTRAINT_LIMIT;
  }
  return limited;
}

enum { BINARY_COLLATION = 0, OTHER_COLLATION = -1 };

/* Returns BINARY_COLLATION, OTHER_COLLATION, TERM_FOLDS, TERM_TIMES or TERM_DECIMALS. */
static int collation_of(sqlite3_index_info *info, int i) {
  static const struct {
    const char *name;
    int use;
  } known[] = {{"BINARY", BINARY_COLLATION},
               {"NOCASE", TERM_FOLDS},
               {"RTRIM", TERM_FOLDS},
               {TIME_COLLATION, TERM_TIMES},
               {DECIMAL_COLLATION, TERM_DECIMALS}};
  const char *name = sqlite3_vtab_collation(info, i);
  for (size_t k = 0; k < COUNT(known); k++) {
    if (sqlite3_stricmp(name, known[k].name) == 0) {
      return known[k].use;
    }
  }
  return OTHER_COLLATION;
}

/* Whether the engine can find every row for which SQLite would hold this comparison true. */
static bool can_push(const table *t, form shown, int op, int collation) {
  if (is_null_test(op)) {
    return shown != FORM_JSON;
  }
  if (form_is_number(shown) || shown == FORM_BLOB) {
    return true;
  }
  /* SQLite reports the wrong collation for !=. */
  if (shown == FORM_JSON || op == SQLITE_INDEX_CONSTRAINT_NE) {
    return false;
  }
  if (shown == FORM_EXACT_DECIMAL) {
    return collation == TERM_DECIMALS || (collation == BINARY_COLLATION && is_equality(op));
  }
  /* In a UTF-16 database, BINARY orders text by its UTF-16 bytes, and the engine does not. */
  return (shown == FORM_TEMPORAL && collation == TERM_TIMES) ||
         (collation == BINARY_COLLATION && (is_equality(op) || is_utf8(t->connection->db)));
}

/* Whether the predicate for a comparison with a literal is exact, so that SQLite need not test the
 * rows again. */
static bool is_exact(const table *t, size_t column, int collation, sqlite3_value *literal) {
  const form shown = table_column_form(t, column);
  const paimon_type *type = table_column_type(t, column);
  if (shown == FORM_TEMPORAL) {
    return collation == TERM_TIMES && sqlite3_value_type(literal) == SQLITE_TEXT &&
           paimon_type_kind(type) != PAIMON_TIME;
  }
  /* A real of 2^53 or more may be a longer number that SQLite has rounded. Let SQLite recheck the
   * rows: it then calls xColumn, which fails on a decimal that would lose whole digits. */
  const bool is_sparse = sqlite3_value_type(literal) == SQLITE_FLOAT &&
                         decimals_share_double(sqlite3_value_double(literal), 0);
  return form_is_number(shown) && !(form_is_decimal(shown) && is_sparse);
}

/* Whether there is an equality on each column of the primary key, so that one row is left. */
static bool is_offered_whole_key(const planning *p) {
  const size_t *key;
  const size_t count = paimon_table_key(p->table->declared, PAIMON_PRIMARY_KEY, &key);
  bool is_offered = count > 0;
  for (size_t k = 0; is_offered && k < count; k++) {
    is_offered = false;
    for (int i = 0; i < p->info->nConstraint; i++) {
      const size_t column = (size_t)column_of(p, i);
      is_offered |= p->info->aConstraint[i].usable && is_equality(p->info->aConstraint[i].op) &&
                    !sqlite3_vtab_in(p->info, i, -1) && column < p->table->column_count &&
                    p->table->columns[column] == key[k];
    }
  }
  return is_offered;
}

/* Works like classify, for LIKE and GLOB. The engine matches strings in full. It has no text for
 * times, and SQLite's text differs from it in a UTF-16 database, so there it uses only the prefix.
 */
static uint16_t classify_pattern(planning *p, int i, sqlite3_value *literal) {
  sqlite3 *db = p->table->connection->db;
  const int op = p->info->aConstraint[i].op;
  const form shown = table_column_form(p->table, (size_t)column_of(p, i));
  /* Asking SQLite about its functions takes longer than a lookup by key. */
  if ((shown != FORM_STRING && shown != FORM_TEMPORAL) || is_offered_whole_key(p) ||
      !pattern_is_built_in(&p->host, op)) {
    return 0;
  }
  const bool in_full = shown == FORM_STRING && is_utf8(db);
  const bool may_be_on = may_belong_to_outer_join(p->info, op);
  /* In an earlier version of the table, the column may have had another type. */
  const bool omitted = in_full && !may_be_on && !plan_names_version(&p->plan) && literal != NULL &&
                       pattern_may_be_omitted(db, op, literal);
  return TERM_PUSHED | (literal != NULL ? TERM_CONSTANT : 0) | (in_full ? TERM_PATTERN : 0) |
         (omitted ? TERM_OMITTED : 0) | (may_be_on ? TERM_MAY_BE_ON : 0);
}

/* Returns the TERM_ flags for constraint `i`, or 0 if we cannot use it. `literal` is its value if
 * that is known, and otherwise NULL. */
static uint16_t classify(const planning *p, int i, sqlite3_value *literal) {
  const struct sqlite3_index_constraint *c = &p->info->aConstraint[i];
  const size_t column = (size_t)column_of(p, i);
  const form shown = table_column_form(p->table, column);
  const int collation = collation_of(p->info, i);
  const bool constant = is_null_test(c->op) || literal != NULL;
  const bool list = sqlite3_vtab_in(p->info, i, -1);
  const bool varies = is_equality(c->op) && !constant && !list;
  if (varies && row_value_in_declines(p->table, column)) {
    return 0;
  }
  const bool pushed = can_push(p->table, shown, c->op, collation);
  const bool joins = varies && (pushed || collation != OTHER_COLLATION);
  if (!pushed && !joins) {
    return 0;
  }
  const bool may_be_on = may_belong_to_outer_join(p->info, c->op);
  const bool omitted = !may_be_on && (is_null_test(c->op) ||
                                      (constant && is_exact(p->table, column, collation, literal)));
  return (pushed ? TERM_PUSHED : 0) | (constant ? TERM_CONSTANT : 0) | (list ? TERM_LIST : 0) |
         (joins ? TERM_JOINS : 0) | (omitted ? TERM_OMITTED : 0) |
         (may_be_on ? TERM_MAY_BE_ON : 0) | (collation != OTHER_COLLATION ? collation : 0);
}

static void use_constraint(planning *p, int i, uint16_t uses) {
  const struct sqlite3_index_constraint *c = &p->info->aConstraint[i];
  const size_t column = c->iColumn < 0 ? p->table->column_count : (size_t)column_of(p, i);
  p->plan.terms[p->plan.term_count++] = (term){(uint32_t)column, c->op, uses};
  p->info->aConstraintUsage[i].argvIndex = (int)p->plan.term_count;
  p->info->aConstraintUsage[i].omit = (uses & TERM_OMITTED) != 0;
  if (uses & TERM_LIST) {
    sqlite3_vtab_in(p->info, i, 1);
  }
}

/* Uses an equality on the hidden `column` to choose the table's version. Returns false if such an
 * equality exists, but its value is not available at this point in the join order. */
static bool use_version(planning *p, size_t column) {
  bool named = false;
  for (int i = 0; i < p->info->nConstraint; i++) {
    const struct sqlite3_index_constraint *c = &p->info->aConstraint[i];
    if ((size_t)column_of(p, i) == column && c->op == SQLITE_INDEX_CONSTRAINT_EQ) {
      if (c->usable) {
        use_constraint(p, i, TERM_VERSION | TERM_OMITTED);
        return true;
      }
      named = true;
    }
  }
  return !named;
}

/* Whether the engine can apply constraint `i` on the rowid. In time travel, as in t(3), rowids are
 * negative and run backwards, so we leave those to SQLite. */
static bool bounds_rowid(const planning *p, int i) {
  const int op = p->info->aConstraint[i].op;
  return (op == SQLITE_INDEX_CONSTRAINT_EQ || op == SQLITE_INDEX_CONSTRAINT_LT ||
          op == SQLITE_INDEX_CONSTRAINT_LE || op == SQLITE_INDEX_CONSTRAINT_GT ||
          op == SQLITE_INDEX_CONSTRAINT_GE) &&
         !sqlite3_vtab_in(p->info, i, -1) && !plan_names_version(&p->plan) &&
         paimon_table_can_order(p->table->declared);
}

static void use_constraints(planning *p) {
  for (int i = 0; i < p->info->nConstraint && i < MOST_TERMS && p->plan.term_count < MOST_TERMS;
       i++) {
    const struct sqlite3_index_constraint *c = &p->info->aConstraint[i];
    const bool on_rowid = c->iColumn < 0;
    if (!c->usable || operator_text(c->op) == NULL ||
        (on_rowid ? !bounds_rowid(p, i) : (size_t)column_of(p, i) >= p->table->column_count)) {
      continue;
    }
    sqlite3_value *value = NULL;
    sqlite3_vtab_rhs_value(p->info, i, &value);
    const uint16_t uses = on_rowid ? TERM_ROWID | (value != NULL ? TERM_CONSTANT : 0)
                          : is_pattern_match(c->op) ? classify_pattern(p, i, value)
                                                    : classify(p, i, value);
    if (uses != 0) {
      p->constants[p->plan.term_count] = is_null_test(c->op) ? NULL : sqlite3_value_dup(value);
      use_constraint(p, i, uses);
    }
  }
}

/* Returns the index of a pushed equality or IN on the field at `position`, or ABSENT. */
static size_t equality_on(const planning *p, size_t position) {
  for (size_t i = 0; i < p->plan.term_count; i++) {
    const term *t = &p->plan.terms[i];
    if ((t->uses & TERM_PUSHED) && is_equality(t->op) && p->table->columns[t->column] == position) {
      return i;
    }
  }
  return ABSENT;
}

static bool fixes_primary_key(const planning *p) {
  const size_t *key;
  const size_t count = paimon_table_key(p->table->declared, PAIMON_PRIMARY_KEY, &key);
  for (size_t k = 0; k < count; k++) {
    const size_t i = equality_on(p, key[k]);
    if (i == ABSENT || (p->plan.terms[i].uses & TERM_LIST)) {
      return false;
    }
  }
  return count > 0;
}

static int encode(const planning *p) {
  sqlite3_str *text = sqlite3_str_new(NULL);
  plan_describe(text, p->table, &p->plan, p->constants);
  sqlite3_str_appendchar(text, 8 - sqlite3_str_length(text) % 8, 0);
  p->info->idxNum = sqlite3_str_length(text);
  sqlite3_str_append(text, (const char *)&p->plan, sizeof p->plan);
  p->info->idxStr = sqlite3_str_finish(text);
  p->info->needToFreeIdxStr = 1;
  return p->info->idxStr == NULL ? SQLITE_NOMEM : SQLITE_OK;
}

statement_traits plan_traits(plan *p, const table *t) {
  if (!p->found.knows_traits) {
    p->found.traits = statement_traits_find(t->connection->db, t->schema);
    p->found.knows_traits = true;
  }
  return p->found.traits;
}

void plan_prepare_pushdown(plan *p, const table *t) {
  for (const term *e = p->terms; !p->found.knows_traits && e < p->terms + p->term_count; e++) {
    if ((e->uses & TERM_MAY_BE_ON) ||
        ((e->uses & TERM_LIST) && form_is_text(table_column_form(t, e->column)))) {
      plan_traits(p, t);
    }
  }
}

bool plan_misses_argument(const plan *p, const table *t) {
  return !plan_names_version(p) && t->version_column > t->column_count && t->column_count < 63 &&
         p->columns_used != UINT64_MAX && (p->columns_used >> t->column_count & 1);
}

int plan_best_index(sqlite3_vtab *vtab, sqlite3_index_info *info) {
  table *t = (table *)vtab;
  t->connection->last_planned = t;
  if (t->declared == NULL) {
    return report_to_table(vtab, t->failure.status, &t->failure);
  }
  planning p = {
      .table = t,
      .info = info,
      .plan = {.serial = ++t->connection->plan_count, .columns_used = columns_used(t, info)},
      .host = {.connection = t->connection}};
  if (!use_version(&p, t->column_count) ||
      (!plan_names_version(&p.plan) && !use_version(&p, t->version_column))) {
    return SQLITE_CONSTRAINT;
  }
  use_constraints(&p);
  builtins_release(&p.host);
  const size_t *sorted_by;
  const bool keyed = paimon_table_key(t->declared, PAIMON_SORT_KEY, &sorted_by) > 0;
  p.plan.lookup_term = keyed ? equality_on(&p, sorted_by[0]) : ABSENT;
  if (fixes_primary_key(&p)) {
    info->estimatedRows = 1;
    info->estimatedCost = LOOKUP_COST;
  } else {
    plan_cost_estimate(info, t, &p.plan, p.constants);
    ordering_choose(&p.plan, t, info, p.constants);
  }
  if (table_is_system(t, "$changes")) {
    plan_cost_for_changes(t, info);
  }
  if (plan_misses_argument(&p.plan, t)) {
    info->estimatedCost = FAILING_PLAN_COST;
  }
  replan_note_planning(t->connection, &p.plan);
  const int code = encode(&p);
  for (size_t i = 0; i < p.plan.term_count; i++) {
    sqlite3_value_free(p.constants[i]);
  }
  return code;
}
