#include "ext/rounding.h"

#include <math.h>

#include "engine/paimon_write.h"
#include "ext/bytecode.h"
#include "ext/numeric_text.h"

static bool is_blurred(double real, int32_t scale) {
  return scale == 0 ? fabs(real) >= SPARSE_DOUBLES
                    : fabs(real) >= paimon_decimal_to_double(DISTINCT_AS_DOUBLES, scale);
}

bool rounding_blurs(const paimon_type *type, sqlite3_value *literal) {
  return sqlite3_value_type(literal) == SQLITE_FLOAT &&
         is_blurred(sqlite3_value_double(literal), paimon_type_scale(type));
}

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
         (!n->is_integer && scale == 0 && is_blurred((double)digits, 0));
}

paimon_status rounding_check_terms(const table *t, const plan *p, sqlite3_value **values,
                                   paimon_error *err) {
  for (size_t i = 0; i < p->term_count; i++) {
    const term *e = &p->terms[i];
    if ((e->uses & (TERM_PUSHED | TERM_OMITTED | TERM_LIST)) != TERM_PUSHED ||
        sqlite3_value_type(values[i]) != SQLITE_TEXT) {
      continue;
    }
    const form shown = table_column_form(t, e->column);
    const cell text = cell_of_value(values[i]);
    ALLOCATED(text.bytes);
    numeric_text number;
    if (form_is_decimal(shown) && form_is_number(shown) &&
        numeric_text_parse(&number, text.bytes, text.size) && is_rounded_as_number(&number)) {
      return fail(err, PAIMON_INVALID,
                  "SQLite would round '%.80s' to compare it with column '%s' of '%s', in a "
                  "statement that writes a Paimon table; open '%s' with decimals=text",
                  (const char *)text.bytes, table_column_name(t, e->column), t->name, t->name);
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

paimon_status rounding_check_stored(const connection *c, const paimon_type *type,
                                    paimon_builder *builder, sqlite3_value *real,
                                    paimon_error *err) {
  const double number = sqlite3_value_double(real);
  const int32_t scale = paimon_type_scale(type);
  /* A parameter is the very double that the program has, so its fraction is taken as meant. */
  if (!is_blurred(number, scale) || (sqlite3_value_frombind(real) && !is_blurred(number, 0))) {
    return PAIMON_OK;
  }
  const paimon_view view = paimon_vector_view(paimon_builder_vector(builder));
  if (!is_blurred(number, 0) && !c->gave_long_decimal &&
      decimal_loss(view_literal(&view, view.length - 1).integer, scale) == LOSES_NOTHING) {
    return PAIMON_OK;
  }
  return fail(err, PAIMON_INVALID,
              "a floating-point number may have been rounded in the digits that this decimal "
              "keeps; give it as text, in quotes or from a table opened with decimals=text");
}
