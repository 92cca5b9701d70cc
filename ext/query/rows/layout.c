/* Declares the pooled columns of paimon_rows, and parses layouts. */
#include "ext/query/rows/layout.h"

#include <assert.h>

static const struct {
  char letter;
  uint8_t size;
  form shown; /* A form whose declaration the pool's columns have. */
} pools[POOL_COUNT] = {
    [POOL_VALUE] = {'v', 64, FORM_BLOB},
    [POOL_INTEGER] = {'i', 32, FORM_INTEGER},
    [POOL_REAL] = {'r', 24, FORM_REAL},
    [POOL_NUMERIC] = {'n', 8, FORM_WHOLE_DECIMAL},
    [POOL_TEXT] = {'t', 32, FORM_STRING},
    [POOL_TIME] = {'d', 16, FORM_TEMPORAL},
    [POOL_EXACT_DECIMAL] = {'x', 8, FORM_EXACT_DECIMAL},
    [POOL_BLOB] = {'b', 8, FORM_BLOB},
};

column_pool pool_of_form(form shown) {
  switch (shown) {
    case FORM_INTEGER:
      return POOL_INTEGER;
    case FORM_REAL:
    case FORM_DECIMAL:
      return POOL_REAL;
    case FORM_WHOLE_DECIMAL:
      return POOL_NUMERIC;
    case FORM_EXACT_DECIMAL:
      return POOL_EXACT_DECIMAL;
    case FORM_TEMPORAL:
      return POOL_TIME;
    case FORM_BLOB:
      return POOL_BLOB;
    default:
      return POOL_TEXT;
  }
}

char pool_letter(column_pool pool) {
  return pools[pool].letter;
}

size_t pool_size(column_pool pool) {
  return pools[pool].size;
}

void pools_declare(sqlite3_str *text) {
  for (size_t pool = 0; pool < POOL_COUNT; pool++) {
    const char *type = pool == POOL_VALUE ? "" : form_declaration(pools[pool].shown);
    for (int number = 1; number <= pools[pool].size; number++) {
      sqlite3_str_appendf(text, "%c%d %s%s,", pools[pool].letter, number, type,
                          form_collation(pools[pool].shown));
    }
  }
}

/* Moves `*text` past `word` if it starts with it. */
static bool skip(const char **text, const char *word) {
  const size_t size = strlen(word);
  const bool found = strncmp(*text, word, size) == 0;
  *text += found ? size : 0;
  return found;
}

/* Reads a column's name, such as t3, and moves `*text` past it. */
static bool parse_column(layout_item *item, const char **text) {
  size_t first = 0;
  size_t pool = 0;
  for (; pool < POOL_COUNT && pools[pool].letter != **text; pool++) {
    first += pools[pool].size;
  }
  if (pool == POOL_COUNT) {
    return false;
  }
  size_t number = 0;
  for (++*text; **text >= '0' && **text <= '9' && number <= pools[pool].size; ++*text) {
    number = 10 * number + (size_t)(**text - '0');
  }
  item->pool = (column_pool)pool;
  item->column = first + number - 1;
  return number >= 1 && number <= pools[pool].size;
}

static bool parse_item(layout_item *item, const char **text, bool is_partial) {
  item->how = !is_partial          ? COMBINE_KEY
              : skip(text, "sum(") ? COMBINE_SUM
              : skip(text, "min(") ? COMBINE_MIN
              : skip(text, "max(") ? COMBINE_MAX
                                   : COMBINE_KEY;
  return parse_column(item, text) && (item->how == COMBINE_KEY || skip(text, ")")) &&
         (**text == ' ' || **text == 0);
}

paimon_status layout_parse(layout *out, const char *text, paimon_error *err) {
  bool is_taken[POOLED_COLUMNS] = {0};
  const char *next = text + strspn(text, " ");
  out->is_partial = skip(&next, "partial ");
  out->count = 0;
  for (next += strspn(next, " "); *next != 0; next += strspn(next, " ")) {
    const char *start = next;
    layout_item item;
    if (!parse_item(&item, &next, out->is_partial)) {
      return fail(err, PAIMON_INVALID, "paimon_rows has no column '%.*s' for its layout",
                  (int)strcspn(start, " "), start);
    }
    assert(item.column < POOLED_COLUMNS);
    if (is_taken[item.column]) {
      return fail(err, PAIMON_INVALID, "the layout of paimon_rows uses the column in '%.*s' twice",
                  (int)(next - start), start);
    }
    is_taken[item.column] = true;
    out->items[out->count++] = item;
  }
  return PAIMON_OK;
}
