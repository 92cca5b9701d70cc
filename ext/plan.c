#include "ext/plan.h"

#include "engine/paimon_order.h"
#include "ext/ordering.h"
#include "ext/plan_cost.h"
#include "ext/stream_cost.h"

typedef struct planning {
  table *table;
  sqlite3_index_info *info;
  plan plan;
  sqlite3_value *constants[MOST_TERMS]; /* Copies; NULL where a term has none. */
} planning;

static const char *operator_text(int op) {
  switch (op) {
    case SQLITE_INDEX_CONSTRAINT_EQ:
      return "=";
    case SQLITE_INDEX_CONSTRAINT_NE:
      return "!=";
    case SQLITE_INDEX_CONSTRAINT_LT:
      return "<";
    case SQLITE_INDEX_CONSTRAINT_LE:
      return "<=";
    case SQLITE_INDEX_CONSTRAINT_GT:
      return ">";
    case SQLITE_INDEX_CONSTRAINT_GE:
      return ">=";
    case SQLITE_INDEX_CONSTRAINT_IS:
      return "IS";
    case SQLITE_INDEX_CONSTRAINT_GLOB:
      return "GLOB";
    case SQLITE_INDEX_CONSTRAINT_ISNULL:
      return "IS NULL";
    case SQLITE_INDEX_CONSTRAINT_ISNOTNULL:
      return "IS NOT NULL";
    default:
      return NULL;
  }
}

/* Whether the engine orders this column as SQLite would for this operator. */
static bool can_push(const table *t, form shown, int op, bool binary) {
  if (is_null_test(op)) {
    return shown != FORM_JSON;
  }
  if (form_is_number(shown) || shown == FORM_BLOB) {
    return op != SQLITE_INDEX_CONSTRAINT_GLOB;
  }
  /* SQLite reports the wrong collation for !=, and in a UTF-16 database orders by those bytes. */
  if ((shown != FORM_STRING && shown != FORM_TEMPORAL) || op == SQLITE_INDEX_CONSTRAINT_NE) {
    return false;
  }
  return op == SQLITE_INDEX_CONSTRAINT_GLOB ||
         (binary && (is_equality(op) || is_utf8(t->connection->db)));
}

/* How constraint `i` can be used; 0 if it cannot. */
static uint8_t classify(const planning *p, int i, bool constant) {
  const struct sqlite3_index_constraint *c = &p->info->aConstraint[i];
  const form shown = table_column_form(p->table, (size_t)c->iColumn);
  const char *collation = sqlite3_vtab_collation(p->info, i);
  const bool binary = sqlite3_stricmp(collation, "BINARY") == 0;
  const bool folds =
      sqlite3_stricmp(collation, "NOCASE") == 0 || sqlite3_stricmp(collation, "RTRIM") == 0;
  const bool list = sqlite3_vtab_in(p->info, i, -1);
  const bool pushed = can_push(p->table, shown, c->op, binary);
  const bool joins = is_equality(c->op) && !constant && !list && (pushed || binary || folds);
  if (!pushed && !joins) {
    return 0;
  }
  return (pushed ? TERM_PUSHED : 0) | (constant ? TERM_CONSTANT : 0) | (list ? TERM_LIST : 0) |
         (joins ? TERM_JOINS : 0) | (folds ? TERM_FOLDS : 0);
}

static void claim(planning *p, int i, uint8_t uses, bool omit) {
  const struct sqlite3_index_constraint *c = &p->info->aConstraint[i];
  const size_t column = c->iColumn < 0 ? p->table->column_count : (size_t)c->iColumn;
  p->plan.terms[p->plan.term_count++] = (term){(uint32_t)column, c->op, uses};
  p->info->aConstraintUsage[i].argvIndex = (int)p->plan.term_count;
  p->info->aConstraintUsage[i].omit = omit;
  if (uses & TERM_LIST) {
    sqlite3_vtab_in(p->info, i, 1);
  }
}

/* False if the statement names a version whose value is not available at this point of the join. */
static bool claim_version(planning *p) {
  bool named = false;
  for (int i = 0; i < p->info->nConstraint; i++) {
    const struct sqlite3_index_constraint *c = &p->info->aConstraint[i];
    if ((size_t)c->iColumn == p->table->column_count && c->op == SQLITE_INDEX_CONSTRAINT_EQ) {
      if (c->usable) {
        claim(p, i, TERM_VERSION, true);
        return true;
      }
      named = true;
    }
  }
  return !named;
}

/* The rowids of the past run backwards, and are left to SQLite. */
static bool bounds_rowid(const planning *p, int i) {
  const int op = p->info->aConstraint[i].op;
  return (op == SQLITE_INDEX_CONSTRAINT_EQ || op == SQLITE_INDEX_CONSTRAINT_LT ||
          op == SQLITE_INDEX_CONSTRAINT_LE || op == SQLITE_INDEX_CONSTRAINT_GT ||
          op == SQLITE_INDEX_CONSTRAINT_GE) &&
         !sqlite3_vtab_in(p->info, i, -1) && !plan_names_version(&p->plan) &&
         paimon_table_can_order(p->table->declared);
}

static void claim_terms(planning *p) {
  for (int i = 0; i < p->info->nConstraint && i < MOST_TERMS && p->plan.term_count < MOST_TERMS;
       i++) {
    const struct sqlite3_index_constraint *c = &p->info->aConstraint[i];
    const bool on_rowid = c->iColumn < 0;
    if (!c->usable || operator_text(c->op) == NULL ||
        (on_rowid ? !bounds_rowid(p, i) : (size_t)c->iColumn >= p->table->column_count)) {
      continue;
    }
    sqlite3_value *value = NULL;
    const bool constant =
        is_null_test(c->op) || sqlite3_vtab_rhs_value(p->info, i, &value) == SQLITE_OK;
    const uint8_t uses =
        on_rowid ? TERM_ROWID | (constant ? TERM_CONSTANT : 0) : classify(p, i, constant);
    if (uses != 0) {
      p->constants[p->plan.term_count] = sqlite3_value_dup(value);
      /* SQLite tests the others again: text, and whatever a join index only narrows down. */
      claim(
          p, i, uses,
          is_null_test(c->op) || (constant && !on_rowid &&
                                  form_is_number(table_column_form(p->table, (size_t)c->iColumn))));
    }
  }
}

/* The pushed equality or list on a column of the declared table, or ABSENT. */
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

static const char *column_name(const planning *p, size_t column) {
  return column < p->table->column_count ? table_column_name(p->table, column) : "rowid";
}

static void describe_term(sqlite3_str *text, const planning *p, size_t i) {
  const term *t = &p->plan.terms[i];
  sqlite3_value *value = p->constants[i];
  const int type = value == NULL ? SQLITE_BLOB : sqlite3_value_type(value);
  sqlite3_str_appendf(text, "%s %s", t->uses & TERM_VERSION ? "version" : column_name(p, t->column),
                      t->uses & TERM_LIST ? "IN (...)" : operator_text(t->op));
  if (type == SQLITE_TEXT || type == SQLITE_NULL) {
    sqlite3_str_appendf(text, " %Q", sqlite3_value_text(value));
  } else if (!is_null_test(t->op) && !(t->uses & TERM_LIST)) {
    sqlite3_str_appendf(text, " %s",
                        type == SQLITE_BLOB ? "?" : (const char *)sqlite3_value_text(value));
  }
}

/* The terms that reach the engine, or else those that only a join index can use. */
static void describe_terms(sqlite3_str *text, const planning *p, const char *joint, bool pushed) {
  for (size_t i = 0; i < p->plan.term_count; i++) {
    if (((p->plan.terms[i].uses & (TERM_PUSHED | TERM_VERSION | TERM_ROWID)) != 0) == pushed) {
      sqlite3_str_appendall(text, joint);
      describe_term(text, p, i);
      joint = " AND ";
    }
  }
}

static void describe(sqlite3_str *text, const planning *p) {
  const uint64_t used = p->plan.columns_used;
  const char *joint = "columns ";
  for (size_t c = 0; c < p->table->column_count && c < 64; c++) {
    if (used >> c & 1) {
      sqlite3_str_appendf(text, "%s%s", joint,
                          c < 63 ? table_column_name(p->table, c) : "later ones on demand");
      joint = ", ";
    }
  }
  sqlite3_str_appendall(text, sqlite3_str_length(text) == 0 ? "no columns" : "");
  describe_terms(text, p, p->plan.lookup_term != ABSENT ? "; key lookup " : "; filter ", true);
  describe_terms(text, p, "; join index on ", false);
  for (size_t i = 0; i < p->plan.order_count; i++) {
    sqlite3_str_appendf(text, "%s%s%s", i == 0 ? "; in order of " : ", ",
                        column_name(p, p->plan.order[i].column),
                        p->plan.order[i].descending ? " DESC" : "");
  }
}

static int encode(const planning *p) {
  sqlite3_str *text = sqlite3_str_new(NULL);
  describe(text, p);
  sqlite3_str_appendchar(text, 8 - sqlite3_str_length(text) % 8, 0);
  p->info->idxNum = sqlite3_str_length(text);
  sqlite3_str_append(text, (const char *)&p->plan, sizeof p->plan);
  p->info->idxStr = sqlite3_str_finish(text);
  p->info->needToFreeIdxStr = 1;
  return p->info->idxStr == NULL ? SQLITE_NOMEM : SQLITE_OK;
}

int plan_best_index(sqlite3_vtab *vtab, sqlite3_index_info *info) {
  table *t = (table *)vtab;
  t->connection->last_planned = t;
  if (t->declared == NULL) {
    return report_to_table(vtab, t->failure.status, &t->failure);
  }
  planning p = {
      t, info, {.serial = ++t->connection->plan_count, .columns_used = info->colUsed}, {0}};
  if (!claim_version(&p)) {
    return SQLITE_CONSTRAINT;
  }
  claim_terms(&p);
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
  stream_cost_apply(t, info);
  const int code = encode(&p);
  for (size_t i = 0; i < p.plan.term_count; i++) {
    sqlite3_value_free(p.constants[i]);
  }
  return code;
}
