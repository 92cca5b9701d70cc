#include "ext/rounding.h"

#include "engine/paimon_write.h"
#include "ext/bytecode.h"
#include "ext/comparison.h"
#include "ext/numeric_text.h"

/* A table joins the transaction as the first statement that writes it starts. */
static bool has_joined_table(const connection *c) {
  return c->transaction.participants > (c->watching ? 1 : 0);
}

bool rounding_matters(const table *t, plan *p) {
  sqlite3 *db = t->connection->db;
  if (!t->has_decimals || !has_joined_table(t->connection) || host_next_writing(db, NULL) == NULL) {
    return false;
  }
  if (sqlite3_get_autocommit(db)) {
    return true;
  }
  /* An earlier statement may have joined it, and this one may write only local tables. */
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

/* Whether numeric affinity would turn the text into a number that stands for another decimal. */
static bool is_rounded_as_number(const numeric_text *n) {
  enum { MOST_SCALE = 38 };
  int64_t scale = 0;
  for (size_t i = 0; i < numeric_text_digit_count(n); i++) {
    if (numeric_text_digit_at(n, i) != 0 && numeric_text_power_at(n, i) < 0) {
      scale = -numeric_text_power_at(n, i);
    }
  }
  bool exact = false;
  const paimon_int128 digits = scale > MOST_SCALE ? 0 : numeric_text_floor(&exact, n, (int)scale);
  return !exact || decimal_loss(digits, (int32_t)scale) != LOSES_NOTHING ||
         (!n->is_integer && scale == 0 && decimals_share_double((double)digits, 0));
}

static paimon_status check_term(const table *t, plan *p, const term *e, sqlite3_value *value,
                                paimon_error *err) {
  const bool is_list = e->uses & TERM_LIST;
  const cell given = is_list ? (cell){.bytes = ""} : cell_of_value(value);
  ALLOCATED(given.bytes);
  const paimon_type *type = table_column_type(t, e->column);
  const int32_t scale = paimon_type_scale(type);
  const bool may_be_rounded =
      is_list ? scale > 0 && paimon_type_precision(type) > DIGITS_OF_A_DOUBLE
              : given.type == SQLITE_FLOAT && decimals_share_double(given.real, scale);
  if (may_be_rounded && plan_traits(p, t).has_long_number) {
    return fail(err, PAIMON_INVALID,
                "SQLite has rounded a long number in this statement, which writes a Paimon table "
                "and tests column '%s' of '%s'; put the number in quotes, and open '%s' with "
                "decimals=text",
                table_column_name(t, e->column), t->name, t->name);
  }
  numeric_text number;
  if (given.type == SQLITE_TEXT && !(e->uses & TERM_OMITTED) &&
      form_is_number(table_column_form(t, e->column)) &&
      numeric_text_parse(&number, given.bytes, given.size) && is_rounded_as_number(&number)) {
    return fail(err, PAIMON_INVALID,
                "SQLite would round '%.80s' to compare it with column '%s' of '%s', in a statement "
                "that writes a Paimon table; open '%s' with decimals=text",
                (const char *)given.bytes, table_column_name(t, e->column), t->name, t->name);
  }
  return PAIMON_OK;
}

paimon_status rounding_check_terms(const table *t, plan *p, sqlite3_value **values,
                                   paimon_error *err) {
  for (size_t i = 0; i < p->term_count; i++) {
    const term *e = &p->terms[i];
    if ((e->uses & TERM_PUSHED) && !is_null_test(e->op) &&
        form_is_decimal(table_column_form(t, e->column))) {
      TRY(check_term(t, p, e, values[i], err));
    }
  }
  return PAIMON_OK;
}

paimon_status rounding_check_read(const table *t, size_t column, const cell *value,
                                  bool writes_lake, paimon_error *err) {
  if (value->type == SQLITE_TEXT) {
    t->connection->gave_long_decimal |= writes_lake;
    return PAIMON_OK;
  }
  if (value->loss == LOSES_FRACTION && !writes_lake) {
    return PAIMON_OK;
  }
  char near[32];
  sqlite3_snprintf(sizeof near, near, "%!.15g", value->real);
  return fail(err, PAIMON_INVALID,
              "column '%s' of '%s' holds a decimal near %s, which as one of SQLite's numbers would "
              "%s; open '%s' with decimals=text",
              table_column_name(t, column), t->name, near,
              value->loss == LOSES_WHOLE_DIGITS
                  ? "lose digits before the point"
                  : "be rounded, in a statement that writes a Paimon table",
              t->name);
}

/* An INSERT has no plan to keep the answer in, and its text may be long. The count of changes tells
 * one statement from the next that has the same address. */
static bool has_long_number(table *t) {
  sqlite3 *db = t->connection->db;
  const statement_mark now = {host_next_writing(db, NULL), t->connection->transaction.serial,
                              sqlite3_total_changes64(db)};
  if (now.statement == t->short_numbers.statement && now.changes == t->short_numbers.changes &&
      now.transaction == t->short_numbers.transaction) {
    return false;
  }
  const bool found = statement_traits_find(db, t->schema).has_long_number;
  t->short_numbers = found ? (statement_mark){0} : now;
  return found;
}

paimon_status rounding_check_stored(table *t, const paimon_type *type, paimon_builder *builder,
                                    sqlite3_value *real, paimon_error *err) {
  const double number = sqlite3_value_double(real);
  const int32_t scale = paimon_type_scale(type);
  /* A parameter is the very double that the program has, so its fraction is taken as meant. */
  if (!decimals_share_double(number, scale) ||
      (sqlite3_value_frombind(real) && !decimals_share_double(number, 0))) {
    return PAIMON_OK;
  }
  const paimon_view view = paimon_vector_view(paimon_builder_vector(builder));
  if (!decimals_share_double(number, 0) && !t->connection->gave_long_decimal &&
      decimal_loss(view_literal(&view, view.length - 1).integer, scale) == LOSES_NOTHING &&
      !has_long_number(t)) {
    return PAIMON_OK;
  }
  return fail(err, PAIMON_INVALID,
              "a floating-point number may have been rounded in the digits that this decimal "
              "keeps; give it as text, in quotes or from a table opened with decimals=text");
}
