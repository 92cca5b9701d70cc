/* Asks SQLite which functions are its own, and tests its collations. */
#include "ext/query/bind/builtins.h"

/* The columns of PRAGMA function_list. */
enum { LIST_NAME = 0, LIST_BUILTIN = 1, LIST_TYPE = 2, LIST_FLAGS = 5 };

static bool is_pure(sqlite3_stmt *list, const char *name) {
  const char *type = (const char *)sqlite3_column_text(list, LIST_TYPE);
  return type != NULL && strcmp(type, "s") == 0 &&
         ((sqlite3_column_int(list, LIST_FLAGS) & SQLITE_DETERMINISTIC) ||
          strncmp(name, "current_", strlen("current_")) == 0);
}

/* Leaves both lists NULL if SQLite was built without the pragma, or an authorizer refuses it. */
static void list_functions(builtins *host) {
  sqlite3 *db = host->connection->db;
  sqlite3_stmt *list = NULL;
  sqlite3_str *replaced = sqlite3_str_new(NULL);
  sqlite3_str *pure = sqlite3_str_new(NULL);
  sqlite3_str_appendchar(replaced, 1, ' ');
  sqlite3_str_appendchar(pure, 1, ' ');
  size_t count = 0;
  int code = sqlite3_prepare_v2(db, "PRAGMA function_list", -1, &list, NULL);
  while ((code == SQLITE_OK || code == SQLITE_ROW) && (code = sqlite3_step(list)) == SQLITE_ROW) {
    const char *name = (const char *)sqlite3_column_text(list, LIST_NAME);
    if (name == NULL) {
      break;
    }
    const bool is_builtin = sqlite3_column_int(list, LIST_BUILTIN) != 0;
    if (!is_builtin || is_pure(list, name)) {
      sqlite3_str *names = is_builtin ? pure : replaced;
      sqlite3_str_appendall(names, name);
      sqlite3_str_appendchar(names, 1, ' ');
    }
    count++;
  }
  sqlite3_finalize(list);
  host->replaced = sqlite3_str_finish(replaced);
  host->pure = sqlite3_str_finish(pure);
  if (code != SQLITE_DONE || count == 0 || host->replaced == NULL || host->pure == NULL) {
    builtins_release(host);
  }
  host->is_listed = true;
}

static bool is_among(const char *names, const char *name) {
  const size_t size = strlen(name);
  for (const char *at = names; size > 0 && (at = strstr(at + 1, name)) != NULL;) {
    if (at[-1] == ' ' && at[size] == ' ') {
      return true;
    }
  }
  return false;
}

bool builtins_have(builtins *host, const char *name) {
  if (!host->is_listed) {
    list_functions(host);
  }
  return host->replaced != NULL && !is_among(host->replaced, name);
}

bool builtins_have_pure(builtins *host, const char *name) {
  return builtins_have(host, name) && is_among(host->pure, name);
}

/* SQLite does not say whose a collation is, so we try pairs on which other orders differ. */
bool builtins_order_text(builtins *host) {
  static const char probe[] =
      "SELECT '', 'B' < 'a' AND 'a' < 'a ' AND '10' < '9' AND 'z' < '\xC3\xA9' AND "
      "'2000-01-02' COLLATE paimon_time = '2000-01-02T01:00+01:00' AND "
      "'2000-01-02' COLLATE paimon_time < '2000-01-02 00:00:00.001'";
  if (host->text == TEXT_UNTESTED) {
    sqlite3_stmt *statement = NULL;
    const bool is_usual =
        sqlite3_prepare_v2(host->connection->db, probe, -1, &statement, NULL) == SQLITE_OK &&
        sqlite3_step(statement) == SQLITE_ROW &&
        sqlite3_value_encoding(sqlite3_column_value(statement, 0)) == SQLITE_UTF8 &&
        sqlite3_column_int(statement, 1) == 1;
    sqlite3_finalize(statement);
    host->text = is_usual ? TEXT_USUAL : TEXT_UNUSUAL;
  }
  return host->text == TEXT_USUAL;
}

void builtins_release(builtins *host) {
  sqlite3_free(host->replaced);
  sqlite3_free(host->pure);
  *host = (builtins){.connection = host->connection};
}
