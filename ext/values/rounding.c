#include "ext/values/rounding.h"

#include <math.h>

#include "ext/statement/bytecode.h"
#include "ext/values/numeric_text.h"
#include "paimonlite/sys/rows.h"

/* Whether any Paimon table takes part in the transaction. A table joins it when the first statement
 * that writes to it starts. */
static bool has_joined_table(const connection *c) {
  return c->transaction.participants > (c->watcher.joined != NULL ? 1 : 0);
}

bool rounding_may_be_refused(const connection *c) {
  return has_joined_table(c) && host_next_writing(c->db, NULL) != NULL;
}

/* Whether `t` has decimals, and the running statement may write a Paimon table. */
static bool writes_paimon(const table *t, plan *p) {
  sqlite3 *db = t->connection->db;
  if (!t->has_decimals || !rounding_may_be_refused(t->connection)) {
    return false;
  }
  if (sqlite3_get_autocommit(db)) {
    return true;
  }
  /* The table may have joined for an earlier statement, and this one may write only local tables.
   * Only the bytecode tells. */
  for (sqlite3_stmt *s = NULL; !p->found.knows_target && !p->found.writes_virtual_table &&
                               (s = host_next_writing(db, s)) != NULL;) {
    paimon_error ignored;
    if (bytecode_writes_virtual_table(&p->found.writes_virtual_table, s, &ignored) != PAIMON_OK) {
      p->found.writes_virtual_table = true;
    }
  }
  p->found.knows_target = true;
  return p->found.writes_virtual_table;
}

/* Whether SQLite could mistake one of `numbers` for `value`: they are equal as doubles, but may
 * differ as decimals of that scale. Quoted numbers count only with `counts_text`. */
static bool is_near_long_number(const long_numbers *numbers, double value, int32_t scale,
                                bool counts_text) {
  const long_number *near;
  for (size_t i = long_numbers_near(&near, numbers, value, SAME_AS_DOUBLES); i-- > 0;) {
    if ((counts_text || !near[i].is_text) && !near[i].is_whole_double &&
        (near[i].scale > scale || decimals_share_double(value, scale))) {
      return true;
    }
  }
  return false;
}

/* Whether an unquoted number among `numbers` becomes the same 15 digits of text as `value`. */
static bool is_printed_as_long_number(const long_numbers *numbers, double value) {
  const long_number *near;
  for (size_t i = long_numbers_near(&near, numbers, value, SAME_AS_TEXT); i-- > 0;) {
    if (!near[i].is_text) {
      return true;
    }
  }
  return false;
}

static paimon_status learn_numbers(rounding_guard *guard, paimon_error *err) {
  if (guard->knows_numbers) {
    return PAIMON_OK;
  }
  const table *t = guard->table;
  long_numbers_release(&guard->numbers);
  statement_add_bound_numbers(&guard->numbers, t->connection->db);
  if (plan_traits(guard->plan, t).has_long_number) {
    statement_add_numbers(&guard->numbers, t->connection->db, t->schema);
  }
  TRY(long_numbers_sort(&guard->numbers, err));
  guard->knows_numbers = true;
  return PAIMON_OK;
}

static paimon_status refuse_comparison(const table *t, size_t column, paimon_error *err) {
  return fail(err, PAIMON_INVALID,
              "SQLite would round a number of over 15 digits to compare it with column '%s' of "
              "'%s'; open each table that has such decimals with decimals=text, and give the "
              "number as text",
              table_column_name(t, column), t->name);
}

/* Whether printing the real with 15 digits keeps its value. */
static bool is_short(double real) {
  const printed_real printed = print_real(real);
  numeric_text digits;
  return !numeric_text_parse(&digits, printed.text, strlen(printed.text)) ||
         fabs(numeric_text_magnitude(&digits) - fabs(real)) <= fabs(real) * SAME_AS_DOUBLES / 2;
}

static paimon_status check_text_decimal(rounding_guard *guard, const term *e, const cell *given,
                                        paimon_error *err) {
  if (given->type == SQLITE_FLOAT &&
      (guard->writes_paimon || decimals_share_double(given->real, 0))) {
    TRY(learn_numbers(guard, err));
    if (is_printed_as_long_number(&guard->numbers, given->real) ||
        (guard->writes_paimon && !is_short(given->real))) {
      return refuse_comparison(guard->table, e->column, err);
    }
  }
  /* The column is text, so SQLite turns a literal into text. But a number from another column may
   * bring numeric affinity, which makes SQLite round our decimals. xColumn checks for that. */
  if ((given->type == SQLITE_INTEGER || given->type == SQLITE_FLOAT) &&
      !(e->uses & TERM_CONSTANT)) {
    guard->meets_numbers |= (uint64_t)1 << e->column % 64;
  }
  return PAIMON_OK;
}

static paimon_status check_number_decimal(rounding_guard *guard, const term *e, const cell *given,
                                          paimon_error *err) {
  const table *t = guard->table;
  const int32_t scale = paimon_type_scale(table_column_type(t, e->column));
  numeric_text digits;
  long_number number;
  bool rounds = false;
  if (given->type == SQLITE_TEXT && !(e->uses & TERM_OMITTED)) {
    rounds = numeric_text_parse(&digits, given->bytes, given->size) &&
             long_number_of(&number, &digits) && !number.is_whole_double &&
             (number.scale > scale || decimals_share_double(number.value, scale));
  } else if (given->type == SQLITE_FLOAT && (e->uses & TERM_OMITTED)) {
    TRY(learn_numbers(guard, err));
    rounds = is_near_long_number(&guard->numbers, given->real, scale, false);
  } else if (e->uses & TERM_LIST) {
    rounds = t->connection->gave_long_decimal; /* If so, an item may be such a decimal, rounded. */
  }
  return rounds ? refuse_comparison(t, e->column, err) : PAIMON_OK;
}

static paimon_status check_value(rounding_guard *guard, const term *e, sqlite3_value *value,
                                 paimon_error *err) {
  const int type = sqlite3_value_type(value);
  const cell given = type == SQLITE_BLOB ? (cell){.type = type, .bytes = ""} : cell_of_value(value);
  ALLOCATED(given.bytes);
  return table_column_form(guard->table, e->column) == FORM_EXACT_DECIMAL
             ? check_text_decimal(guard, e, &given, err)
             : check_number_decimal(guard, e, &given, err);
}

static paimon_status check_term(rounding_guard *guard, const term *e, sqlite3_value *value,
                                paimon_error *err) {
  if (!(e->uses & TERM_LIST)) {
    return check_value(guard, e, value, err);
  }
  sqlite3_value *item;
  for (int code = sqlite3_vtab_in_first(value, &item); code == SQLITE_OK;
       code = sqlite3_vtab_in_next(value, &item)) {
    TRY(check_value(guard, e, item, err));
  }
  return PAIMON_OK;
}

paimon_status rounding_start(rounding_guard *guard, const table *t, plan *p, sqlite3_value **values,
                             paimon_error *err) {
  guard->table = t;
  guard->plan = p;
  guard->writes_paimon = writes_paimon(t, p);
  for (size_t i = 0; t->has_decimals && i < p->term_count; i++) {
    const term *e = &p->terms[i];
    if (!(e->uses & TERM_PUSHED) || is_null_test(e->op)) {
      continue;
    }
    const form shown = table_column_form(t, e->column);
    if (shown == FORM_EXACT_DECIMAL || (form_is_decimal(shown) && guard->writes_paimon)) {
      TRY(check_term(guard, e, values[i], err));
    }
  }
  return PAIMON_OK;
}

static paimon_status refuse_loss(const table *t, size_t column, const cell *value,
                                 paimon_error *err) {
  return fail(err, PAIMON_INVALID,
              "column '%s' of '%s' holds a decimal near %s, which as one of SQLite's numbers would "
              "%s; open '%s' with decimals=text",
              table_column_name(t, column), t->name, print_real(value->real).text,
              value->loss == LOSES_WHOLE_DIGITS
                  ? "lose digits before the point"
                  : "be rounded, in a statement that writes a Paimon table",
              t->name);
}

paimon_status rounding_check_read(rounding_guard *guard, size_t column, const cell *value,
                                  paimon_error *err) {
  const table *t = guard->table;
  const bool is_text = value->type == SQLITE_TEXT;
  if (!is_text && value->loss != LOSES_NOTHING) {
    return refuse_loss(t, column, value, err);
  }
  TRY(learn_numbers(guard, err));
  bool rounds = false;
  numeric_text digits;
  if (is_text) {
    t->connection->gave_long_decimal |= value->loss != LOSES_NOTHING;
    rounds = (value->loss != LOSES_NOTHING && (guard->meets_numbers >> column % 64 & 1)) ||
             (guard->numbers.count > 0 && numeric_text_parse(&digits, value->bytes, value->size) &&
              is_printed_as_long_number(&guard->numbers, numeric_text_magnitude(&digits)));
  } else if (value->type != SQLITE_NULL) {
    rounds = is_near_long_number(&guard->numbers, cell_to_double(value),
                                 paimon_type_scale(table_column_type(t, column)), true);
  }
  return rounds ? refuse_comparison(t, column, err) : PAIMON_OK;
}

/* Finds the numbers of over 15 digits in the running statement, once for each run since the text
 * may be long. A later statement may reuse the address, so we also compare the count of changes. */
static paimon_status learn_stored_numbers(table *t, paimon_error *err) {
  sqlite3 *db = t->connection->db;
  const statement_mark now = {host_next_writing(db, NULL), t->connection->transaction.serial,
                              sqlite3_total_changes64(db)};
  if (now.statement == t->numbers_of.statement && now.changes == t->numbers_of.changes &&
      now.transaction == t->numbers_of.transaction) {
    return PAIMON_OK;
  }
  long_numbers_release(&t->numbers);
  statement_add_numbers(&t->numbers, db, t->schema);
  TRY(long_numbers_sort(&t->numbers, err));
  t->numbers_of = now;
  return PAIMON_OK;
}

paimon_status rounding_check_stored(table *t, const paimon_type *type, paimon_builder *builder,
                                    sqlite3_value *real, paimon_error *err) {
  const double number = sqlite3_value_double(real);
  const int32_t scale = paimon_type_scale(type);
  /* Accept a double that is small enough to identify one decimal. A bound parameter is not a
   * rounded literal but the program's own double, so only its whole digits must be certain. */
  if (!decimals_share_double(number, scale) ||
      (sqlite3_value_frombind(real) && !decimals_share_double(number, 0))) {
    return PAIMON_OK;
  }
  const paimon_view view = paimon_vector_view(paimon_builder_vector(builder));
  if (!decimals_share_double(number, 0) && !t->connection->gave_long_decimal &&
      decimal_loss(view_literal(&view, view.length - 1).integer, scale) == LOSES_NOTHING) {
    TRY(learn_stored_numbers(t, err));
    if (!is_near_long_number(&t->numbers, number, scale, false)) {
      return PAIMON_OK;
    }
  }
  return fail(err, PAIMON_INVALID,
              "a floating-point number may have been rounded in the digits that this decimal "
              "keeps; give it as text, in quotes or from a table opened with decimals=text");
}
