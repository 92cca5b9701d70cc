/* Converts Paimon's values to SQL values. docs/sql.md has the mapping. */
#pragma once

#include "ext/host.h"
#include "paimonlite/paimon_read.h"

/* The form in which a column is shown in SQL. The forms up to FORM_DECIMAL are numbers. */
typedef enum form {
  FORM_INTEGER,
  FORM_REAL,
  FORM_WHOLE_DECIMAL, /* A decimal of scale 0, as an INTEGER where it fits. */
  FORM_DECIMAL,       /* Any other decimal, as a REAL. */
  FORM_EXACT_DECIMAL, /* A decimal as text, with decimals=text. */
  FORM_TEMPORAL,      /* A date, a time or a timestamp, as text. */
  FORM_STRING,
  FORM_JSON,
  FORM_BLOB,
} form;

form form_of(const paimon_type *type, bool exact_decimals);
/* The type to declare to SQLite, which sets the column's affinity. */
const char *form_declaration(form shown);

#define TIME_COLLATION "paimon_time"
#define DECIMAL_COLLATION "paimon_decimal"

/* The text that follows that type: a space and a COLLATE clause, or nothing. */
const char *form_collation(form shown);

static inline bool form_is_number(form shown) {
  return shown <= FORM_DECIMAL;
}

static inline bool form_is_text(form shown) {
  return !form_is_number(shown) && shown != FORM_BLOB;
}

static inline bool form_is_decimal(form shown) {
  return shown >= FORM_WHOLE_DECIMAL && shown <= FORM_EXACT_DECIMAL;
}

/* Which digits a decimal loses when it becomes one of SQLite's numbers. */
typedef enum digit_loss { LOSES_NOTHING, LOSES_FRACTION, LOSES_WHOLE_DIGITS } digit_loss;

/* A decimal with this many significant digits survives a round trip through a double. */
enum { DIGITS_OF_A_DOUBLE = 15 };
/* Decimals whose unscaled integers are below this in magnitude convert to distinct doubles,
 * whatever their scale, and keep their digits before the point. */
#define DISTINCT_AS_DOUBLES (INT64_C(1) << 52)
/* From this magnitude on, a double cannot hold every whole number. */
#define SPARSE_DOUBLES 0x1p53

/* Two numbers whose relative difference is at most this may be equal to SQLite. The first margin is
 * for doubles, whose last bit its parser may get wrong. The second is for comparing a double with
 * text, for which SQLite prints only 15 digits. */
#define SAME_AS_DOUBLES 0x1p-51
#define SAME_AS_TEXT 1e-14

typedef struct printed_real {
  char text[32];
} printed_real;

/* Prints a double with 15 significant digits, as SQLite does when it turns one into text. */
printed_real print_real(double real);

digit_loss decimal_loss(paimon_int128 stored, int32_t scale);
/* Whether several decimals of that scale may have `real` as their nearest double. */
bool decimals_share_double(double real, int32_t scale);

/* A cell is one SQL value. It does not own its bytes. */
typedef struct cell {
  int type; /* SQLITE_INTEGER and so on. */
  digit_loss loss;
  union {
    int64_t integer;
    double real;
    size_t size;
  };
  const void *bytes;
} cell;

/* The double nearest to a cell that holds an integer or a real. */
static inline double cell_to_double(const cell *number) {
  return number->type == SQLITE_INTEGER ? (double)number->integer : number->real;
}

/* Orders two cells that hold integers or reals by their exact values, as SQLite does. */
int cell_compare_numbers(const cell *a, const cell *b);

/* Orders two texts or blobs as BINARY does. */
static inline int cell_compare_bytes(const cell *a, const cell *b) {
  const size_t common = MIN(a->size, b->size);
  const int order = common == 0 ? 0 : memcmp(a->bytes, b->bytes, common);
  return order != 0 ? order : ORDER(a->size, b->size);
}

/* The cell's bytes are valid until `value` is changed or freed. They are NULL if memory ran out. */
cell cell_of_value(sqlite3_value *value);
/* Turns a stored integer or decimal into an INTEGER if it has scale 0 and fits, else a REAL. */
cell cell_of_number(int32_t scale, paimon_int128 stored);

/* Which fast path of ext/cursor/fast_values.h reads a column. */
typedef enum fast_path {
  FAST_NONE,
  FAST_INT64,
  FAST_INT32,
  FAST_DECIMAL,
  FAST_DATE,
  FAST_ENTRY,
  FAST_STRING,
} fast_path;

/* One column of a batch, ready to be read. */
typedef struct column_values {
  const paimon_vector *vector; /* Only FORM_JSON needs it. */
  const paimon_type *type;
  form shown;
  fast_path path;
  paimon_view view; /* Its length is 0 if the batch does not have the column. */
  union {
    double unit;          /* For FAST_DECIMAL: ten to the power of the scale. */
    const char **entries; /* For FAST_ENTRY: the pooled text of each dictionary entry, or NULL. */
  };
} column_values;

/* A buffer for the text of one cell at a time. Start with all zeros. */
typedef struct cell_room {
  char scalar[PAIMON_SCALAR_TEXT_SIZE];
  paimon_text json;
  /* Whether cell_read works out each decimal's full `loss`, which takes a division. Otherwise it
   * only reports LOSES_WHOLE_DIGITS, and only for a decimal that is shown as a number. */
  bool finds_every_loss;
} cell_room;

paimon_status cell_read(cell *out, const column_values *column, size_t row, cell_room *room,
                        paimon_error *err);
void cell_result(sqlite3_context *context, const cell *value);
/* Binds the cell to a parameter without copying its bytes, and returns SQLite's result code. */
int cell_bind(sqlite3_stmt *statement, int parameter, const cell *value);

/* The stored value of a row that is not NULL. The view must have an integer or BYTES layout. */
paimon_literal view_literal(const paimon_view *view, size_t row);

static inline bool view_is_null(const paimon_view *view, size_t row) {
  return view->validity != NULL && !(view->validity[row >> 3] >> (row & 7) & 1);
}
