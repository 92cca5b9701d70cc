#include "ext/table/table_name.h"

#include "ext/statement/sql_text.h"

static char *copy_part(const char *text, size_t size, bool drops_quotes) {
  return drops_quotes ? unquote(text, size) : sqlite3_mprintf("%.*s", (int)size, text);
}

paimon_status table_name_find(bool *found, const char *given, table_finder find, void *context,
                              paimon_error *err) {
  *found = false;
  for (int drops_quotes = 0; drops_quotes < 2 && !*found; drops_quotes++) {
    /* The table's own name starts at the beginning, or after any dot. */
    for (const char *start = given; start != NULL && !*found;) {
      char *schema =
          start == given ? NULL : copy_part(given, (size_t)(start - 1 - given), drops_quotes);
      char *name = copy_part(start, strlen(start), drops_quotes);
      const paimon_status status = name == NULL || (start != given && schema == NULL)
                                       ? no_memory(err)
                                       : find(found, schema, name, context, err);
      sqlite3_free(schema);
      sqlite3_free(name);
      TRY(status);
      const char *dot = strchr(start, '.');
      start = dot == NULL ? NULL : dot + 1;
    }
  }
  return PAIMON_OK;
}
