#include "ext/table/column_list.h"

#include "ext/statement/sql_text.h"

static const char spaces[] = " \t\r\n";

typedef struct chooser {
  table *table;
  const paimon_type *row;
  /* For each column of `row`: 1 + its index among the chosen columns, or 0 if not chosen. */
  size_t *places;
} chooser;

/* Chooses a column and returns its index. A column that is chosen again keeps its first index. */
static size_t choose(const chooser *c, size_t position) {
  table *t = c->table;
  if (c->places[position] == 0) {
    t->columns[t->column_count++] = position;
    c->places[position] = t->column_count;
  }
  return c->places[position] - 1;
}

static size_t find_exactly(const chooser *c, const char *name) {
  for (size_t i = 0; i < paimon_type_field_count(c->row); i++) {
    if (strcmp(paimon_type_field_name(c->row, i), name) == 0) {
      return i;
    }
  }
  return ABSENT;
}

/* Only double quotes and backticks quote a name here. Brackets belong to GLOB patterns, and an
 * apostrophe may be part of a name. */
static size_t quoted_name_length(const char *text) {
  return text[0] == '"' || text[0] == '`' ? quoted_length(text) : 0;
}

static char *copy_name(const char *text, size_t size) {
  while (size > 0 && strchr(spaces, text[size - 1]) != NULL) {
    size--;
  }
  return quoted_name_length(text) == size ? unquote(text, size)
                                          : sqlite3_mprintf("%.*s", (int)size, text);
}

/* Chooses the column named exactly `wanted`, or else all that match it as a GLOB pattern or in
 * another letter case. Returns their count, and sets `*place` to the index of the last. */
static size_t choose_matching(size_t *place, const chooser *c, const char *wanted,
                              bool is_pattern) {
  const size_t exact = find_exactly(c, wanted);
  size_t count = 0;
  for (size_t i = 0; i < paimon_type_field_count(c->row); i++) {
    const char *name = paimon_type_field_name(c->row, i);
    if (exact != ABSENT ? i == exact
                        : (is_pattern && sqlite3_strglob(wanted, name) == 0) ||
                              sqlite3_stricmp(wanted, name) == 0) {
      *place = choose(c, i);
      count++;
    }
  }
  return count;
}

/* One item of the list. `as` is the offset of the space before its AS, or 0 if it has none. */
typedef struct item {
  const char *text;
  size_t size;
  size_t as;
} item;

static item item_at(const char *text) {
  item it = {.text = text};
  while (text[it.size] != 0 && text[it.size] != ',') {
    const char *at = text + it.size;
    const bool starts_word = it.size == 0 || strchr(spaces, at[-1]) != NULL;
    if (starts_word && it.size > 0 && sqlite3_strnicmp(at, "AS", 2) == 0 &&
        strspn(at + 2, spaces) > 0) {
      it.as = it.size - 1;
    }
    const size_t quoted = starts_word ? quoted_name_length(at) : 0;
    it.size += quoted > 0 ? quoted : 1;
  }
  return it;
}

static paimon_status rename_chosen(const chooser *c, size_t place, item it, paimon_error *err) {
  const char *name = it.text + it.as + strlen(" AS");
  name += strspn(name, spaces);
  char **alias = &c->table->aliases[place];
  sqlite3_free(*alias);
  ALLOCATED(*alias = copy_name(name, (size_t)(it.text + it.size - name)));
  return (*alias)[0] != 0 ? PAIMON_OK
                          : fail(err, PAIMON_INVALID, "option 'columns': a name must follow AS");
}

static paimon_status choose_item(const chooser *c, item it, paimon_error *err) {
  char *name = copy_name(it.text, it.size);
  ALLOCATED(name);
  const bool renames = it.as > 0 && find_exactly(c, name) == ABSENT;
  if (renames) {
    sqlite3_free(name);
    ALLOCATED(name = copy_name(it.text, it.as));
  }
  size_t place = 0;
  const size_t count = choose_matching(&place, c, name, quoted_name_length(it.text) == 0);
  paimon_status status = PAIMON_OK;
  if (count == 0) {
    status = fail(err, PAIMON_NOT_FOUND, "option 'columns': '%s' has no column like '%s'",
                  c->table->args.location, name);
  } else if (renames) {
    status = count == 1 ? rename_chosen(c, place, it, err)
                        : fail(err, PAIMON_INVALID,
                               "option 'columns': '%s' stands for %zu columns, and AS renames one",
                               name, count);
  }
  sqlite3_free(name);
  return status;
}

static paimon_status choose_listed(const chooser *c, paimon_error *err) {
  table *t = c->table;
  ALLOCATED(t->aliases = calloc(paimon_type_field_count(c->row) + 1, sizeof *t->aliases));
  for (const char *at = t->args.columns; *(at += strspn(at, ", \t\r\n")) != 0;) {
    const item it = item_at(at);
    TRY(choose_item(c, it, err));
    at += it.size;
  }
  return PAIMON_OK;
}

paimon_status column_list_choose(table *t, paimon_error *err) {
  chooser c = {.table = t, .row = paimon_table_type(t->declared)};
  const size_t width = paimon_type_field_count(c.row);
  ALLOCATED(t->columns = calloc(width + 1, sizeof *t->columns));
  ALLOCATED(c.places = calloc(width + 1, sizeof *c.places));
  paimon_status status = PAIMON_OK;
  if (t->args.columns != NULL) {
    status = choose_listed(&c, err);
  } else {
    for (size_t i = 0; i < width; i++) {
      choose(&c, i);
    }
  }
  free(c.places);
  return status;
}
