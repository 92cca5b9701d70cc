/* Binds the FROM clause, and the columns of its tables and subqueries. A column is bound when it is
 * first used, so that one which the engine cannot compute does no harm while nothing reads it. */
#include "ext/query/bind/binder.h"
#include "ext/transaction/writer.h"
#include "ext/values/rounding.h"
#include "paimonlite/sys/planner.h"

scope *scope_new(binder *b, const sql_select *select, scope *outer, paimon_select *target) {
  if (select->arm_count > 0 || select->values != NULL || select->source_count == 0 ||
      select->has_window_calls) {
    binder_decline(b, "a SELECT is compound, has a window function, or reads no table");
    return NULL;
  }
  scope *s = binder_allocate(b, 1, sizeof *s);
  bound_source *sources = binder_allocate(b, select->source_count, sizeof *sources);
  if (target == NULL && (target = binder_allocate(b, 1, sizeof *target)) != NULL) {
    target->limit = -1;
  }
  if (s == NULL || binder_failed(b)) {
    return NULL;
  }
  *s = (scope){.select = select, .outer = outer, .target = target, .sources = sources};
  return s;
}

void conditions_add(binder *b, const paimon_expr *const **list, size_t *count,
                    const paimon_expr *condition) {
  if (condition->op != PAIMON_EXPR_AND) {
    APPEND(b, *list, *count, condition);
    return;
  }
  for (size_t i = 0; i < condition->argument_count; i++) {
    conditions_add(b, list, count, condition->arguments[i]);
  }
}

/* The pointer is valid until another source is added. */
static paimon_source *engine_source(const scope *s, size_t index) {
  return (paimon_source *)&s->target->sources[index];
}

/* ---- Tables ---- */

/* Pins the version of the table that the source names, as a cursor would. */
static paimon_status pin_version(pin **out, binder *b, const sql_source *from, cell version,
                                 paimon_error *err) {
  if (from->argument_count == 0) {
    TRY(writer_refuse_hidden_rows(from->table, err));
    return pin_get(out, from->table, NULL, err);
  }
  /* Only a statement can make a sqlite3_value. */
  sqlite3_stmt *echo;
  paimon_status status;
  TRY(host_prepare(&echo, b->db, err, "SELECT ?"));
  STEP(host_status(b->db, cell_bind(echo, 1, &version), err));
  STEP(host_status(b->db, sqlite3_step(echo), err));
  STEP(pin_get(out, from->table, sqlite3_column_value(echo, 0), err));

done:
  sqlite3_finalize(echo);
  return status;
}

static paimon_status open_table(binder *b, bound_source *source, bound_table *read,
                                const sql_source *from, cell version, paimon_error *err) {
  const table *t = from->table;
  source->opened = t->declared;
  if (b->is_checking) {
    memcpy(source->positions, t->columns, t->column_count * sizeof *t->columns);
  } else {
    pin *pinned;
    TRY(pin_version(&pinned, b, from, version, err));
    read->pinned = pinned;
    pinned->readers++;
    pinned->had_reader = true;
    source->opened = pinned->opened;
    TRY(table_map_columns(source->positions, t, source->opened, from->argument_count > 0, err));
  }
  TRY(paimon_read_builder_new(&read->builder, source->opened, err));
  return t->args.shard_count > 0
             ? paimon_read_builder_set_shard(read->builder, t->args.shard, t->args.shard_count, err)
             : PAIMON_OK;
}

static void bind_table(binder *b, scope *s, bound_source *source, const sql_source *from) {
  const table *t = from->table;
  const bool has_version = from->argument_count == 1 && constant_is(b, from->arguments[0]);
  cell version = {.type = SQLITE_NULL};
  if (has_version && b->is_checking) {
    version.type = SQLITE_INTEGER;
  } else if (has_version) {
    version = constant_cell(constant_bind(b, from->arguments[0]));
  }
  if (from->argument_count > 0 && version.type == SQLITE_NULL) {
    binder_decline(b, "the version of '%s' is NULL, or is not a constant", t->name);
  } else if (!paimon_table_can_order(t->declared)) {
    binder_decline(b, "'%s' is a system table", t->name);
  }
  bound_table *read = binder_allocate(b, 1, sizeof *read);
  const char *name = paimon_arena_copy(b->arena, t->name, strlen(t->name));
  source->positions = binder_allocate(b, t->column_count, sizeof *source->positions);
  if (read == NULL || source->positions == NULL || binder_failed(b)) {
    return;
  }
  read->next = b->bound->tables;
  b->bound->tables = read;
  paimon_error err;
  if (binder_accept(
          b, name != NULL ? open_table(b, source, read, from, version, &err) : no_memory(&err),
          &err)) {
    source->table = t;
    source->next_table = b->tables;
    b->tables = source;
    const paimon_source added = {.name = name, .table = read->builder};
    source->index = s->target->source_count;
    APPEND(b, s->target->sources, s->target->source_count, added);
  }
}

static const paimon_expr *read_position(binder *b, scope *s, size_t index, size_t position,
                                        paimon_expr variable) {
  variable.op = PAIMON_EXPR_VARIABLE;
  variable.variable = b->variable_count++;
  const paimon_source_column column = {variable.variable, position};
  paimon_source *source = engine_source(s, index);
  APPEND(b, source->columns, source->column_count, column);
  return node_make(b, variable);
}

static const struct {
  value_kind kind;
  paimon_domain domain;
  sql_affinity affinity;
  collation collation;
} forms[] = {
    [FORM_INTEGER] = {VALUE_INTEGER, PAIMON_DOMAIN_INTEGER, SQL_AFFINITY_INTEGER, COLLATION_BINARY},
    [FORM_REAL] = {VALUE_REAL, PAIMON_DOMAIN_REAL, SQL_AFFINITY_REAL, COLLATION_BINARY},
    [FORM_WHOLE_DECIMAL] = {VALUE_INTEGER, PAIMON_DOMAIN_INTEGER, SQL_AFFINITY_NUMERIC,
                            COLLATION_BINARY},
    [FORM_DECIMAL] = {VALUE_REAL, PAIMON_DOMAIN_REAL, SQL_AFFINITY_REAL, COLLATION_BINARY},
    [FORM_EXACT_DECIMAL] = {VALUE_OPAQUE, PAIMON_DOMAIN_REAL, SQL_AFFINITY_TEXT, COLLATION_OTHER},
    [FORM_TEMPORAL] = {VALUE_TIME, PAIMON_DOMAIN_TIME, SQL_AFFINITY_TEXT, COLLATION_TIME},
    [FORM_STRING] = {VALUE_TEXT, PAIMON_DOMAIN_BYTES, SQL_AFFINITY_TEXT, COLLATION_BINARY},
    [FORM_JSON] = {VALUE_OPAQUE, PAIMON_DOMAIN_BYTES, SQL_AFFINITY_TEXT, COLLATION_BINARY},
    [FORM_BLOB] = {VALUE_BLOB, PAIMON_DOMAIN_BYTES, SQL_AFFINITY_BLOB, COLLATION_BINARY},
};

/* The column's affinity and collation are as it was declared, but its values are those of the
 * version being read, which may have had another type or no such column. */
static bound_value table_column(binder *b, scope *s, const bound_source *source, size_t column) {
  const table *t = source->table;
  if (column >= t->column_count) {
    return binder_decline(b, "the query reads a hidden column of '%s'", t->name);
  }
  bound_value v = value_null();
  const size_t position = source->positions[column];
  if (position != ABSENT) {
    const paimon_type *type = paimon_type_field_type(paimon_table_type(source->opened), position);
    const form shown = form_of(type, t->args.exact_decimals);
    if (form_is_decimal(shown) && !b->is_checking && rounding_may_be_refused(t->connection)) {
      return binder_decline(b, "a statement that writes reads the decimals of '%s'", t->name);
    }
    const form stored = shown == FORM_EXACT_DECIMAL ? form_of(type, false) : shown;
    const paimon_expr variable = {.domain = forms[stored].domain, .type = type};
    v = value_of(forms[shown].kind, read_position(b, s, source->index, position, variable));
  }
  v.affinity = forms[table_column_form(t, column)].affinity;
  v.collation = forms[table_column_form(t, column)].collation;
  return v;
}

const paimon_expr *bind_read_order(binder *b, scope *s) {
  if (binder_failed(b) || s->target->source_count != 1 || s->target->sources[0].table == NULL) {
    return NULL;
  }
  return read_position(b, s, 0, PAIMON_READ_ORDER, (paimon_expr){.domain = PAIMON_DOMAIN_INTEGER});
}

/* ---- Subqueries ---- */

static void bind_inner_select(binder *b, scope *s, bound_source *source, const sql_source *from,
                              bool keeps_order) {
  const sql_select *select = from->select;
  source->is_merged = from->join != SQL_LEFT_JOIN && !select->is_aggregate &&
                      !select->is_distinct && select->limit == NULL &&
                      (select->order_count == 0 || !keeps_order);
  if (source->is_merged) {
    source->inner = scope_new(b, select, s->outer, s->target);
    if (source->inner != NULL) {
      bind_rows(b, source->inner, keeps_order);
    }
    return;
  }
  if (keeps_order && s->select->source_count == 1) {
    binder_decline(b, "the rows must keep the order of a subquery");
  }
  source->inner = scope_new(b, select, NULL, NULL);
  if (source->inner != NULL) {
    bind_clauses(b, source->inner, NULL);
    const paimon_source added = {.name = "a subquery", .select = source->inner->target};
    source->index = s->target->source_count;
    APPEND(b, s->target->sources, s->target->source_count, added);
  }
}

static bound_value inner_column(binder *b, const bound_source *source, size_t column) {
  scope *inner = source->inner;
  if (column >= inner->select->result_count) {
    return binder_decline(b, "the query reads the rowid of a subquery");
  }
  bound_value v = bind_value(b, inner, inner->select->results[column].expr);
  if (!source->is_merged) {
    v = bind_output(b, inner, v);
  }
  v.collation = v.collation == COLLATION_NONE ? COLLATION_BINARY : v.collation;
  v.has_collate_clause = false;
  return v;
}

/* ---- Any source ---- */

static void open_source(binder *b, scope *s, size_t index, bool keeps_order) {
  const sql_source *from = s->select->sources[index];
  bound_source *source = &s->sources[index];
  source->is_open = true;
  source->columns = binder_allocate(b, from->column_count, sizeof *source->columns);
  if (binder_failed(b)) {
    return;
  }
  if (from->table != NULL) {
    bind_table(b, s, source, from);
  } else if (from->select != NULL) {
    bind_inner_select(b, s, source, from, keeps_order);
  } else {
    binder_decline(b, "'%s' is not a Paimon table", from->name != NULL ? from->name : "");
  }
}

void bind_rows(binder *b, scope *s, bool keeps_order) {
  const sql_select *select = s->select;
  paimon_select *target = s->target;
  for (size_t i = 0; i < select->source_count && !binder_failed(b); i++) {
    const sql_join join = select->sources[i]->join;
    if (join == SQL_RIGHT_JOIN || join == SQL_FULL_JOIN) {
      binder_decline(b, "the engine does not run RIGHT or FULL joins");
    }
    open_source(b, s, i, keeps_order);
  }
  for (size_t i = 0; i < select->source_count && !binder_failed(b); i++) {
    const sql_source *from = select->sources[i];
    const paimon_expr *on = from->on != NULL ? bind_filter(b, s, from->on) : NULL;
    if (from->join == SQL_LEFT_JOIN) {
      paimon_source *source = engine_source(s, s->sources[i].index);
      source->is_optional = true;
      if (on != NULL) {
        conditions_add(b, &source->on, &source->on_count, on);
      }
    } else if (on != NULL) {
      conditions_add(b, &target->where, &target->where_count, on);
    }
  }
  if (select->where != NULL) {
    conditions_add(b, &target->where, &target->where_count, bind_filter(b, s, select->where));
  }
}

bound_value bind_column(binder *b, scope *s, const sql_expr *expr) {
  const sql_source *from = expr->source;
  while (s != NULL && s->select != from->owner) {
    s = s->outer;
  }
  if (s == NULL) {
    return binder_decline(b, "a subquery uses a column from outside");
  }
  if (s->is_grouped) {
    const bound_key *key = group_find_key(s, expr);
    return key != NULL ? key->value
                       : binder_decline(b, "a column is neither grouped nor in an aggregate");
  }
  size_t index = 0;
  while (s->select->sources[index] != from) {
    index++;
  }
  bound_source *source = &s->sources[index];
  if (!source->is_open) {
    open_source(b, s, index, false);
  }
  if (binder_failed(b) || expr->column >= from->column_count) {
    return binder_decline(b, "the query reads a rowid");
  }
  bound_value *column = &source->columns[expr->column];
  if (column->expr == NULL) {
    *column = from->table != NULL ? table_column(b, s, source, expr->column)
                                  : inner_column(b, source, expr->column);
  }
  return *column;
}
