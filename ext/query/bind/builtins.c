/* Asks SQLite which functions are its own, and tests its collations. */
#include "ext/query/bind/builtins.h"

/* The columns of PRAGMA function_list. */
enum { LIST_NAME = 0, LIST_BUILTIN = 1, LIST_TYPE = 2, LIST_FLAGS = 5 };

/* The traits of a function. */
enum {
  REPLACED = 1,
  AGGREGATES = 2,
  VARIES = 4,
  DIRECT_ONLY = 8,
  NEEDS_TRUST = 16,
  UNKNOWN = 32,
  EVERY_TRAIT = 63
};

static int traits_of_row(sqlite3_stmt *list, const char *name) {
  const char *type = (const char *)sqlite3_column_text(list, LIST_TYPE);
  const int flags = sqlite3_column_int(list, LIST_FLAGS);
  const bool is_builtin = sqlite3_column_int(list, LIST_BUILTIN) != 0;
  const bool is_scalar = type != NULL && strcmp(type, "s") == 0;
  /* SQLite gives no flag to its aggregates, nor to current_date and its kin. */
  const bool is_steady =
      (flags & SQLITE_DETERMINISTIC) ||
      (is_builtin && (!is_scalar || strncmp(name, "current_", strlen("current_")) == 0));
  return (is_builtin ? 0 : REPLACED) | (is_scalar ? 0 : AGGREGATES) | (is_steady ? 0 : VARIES) |
         (flags & SQLITE_DIRECTONLY ? DIRECT_ONLY : 0) |
         (flags & SQLITE_INNOCUOUS ? 0 : NEEDS_TRUST);
}

/* Leaves the list empty if SQLite was built without the pragma, or an authorizer refuses it. */
static void list_functions(builtins *host) {
  sqlite3_stmt *list = NULL;
  sqlite3_str *text = sqlite3_str_new(NULL);
  int code = sqlite3_prepare_v2(host->connection->db, "PRAGMA function_list", -1, &list, NULL);
  while ((code == SQLITE_OK || code == SQLITE_ROW) && (code = sqlite3_step(list)) == SQLITE_ROW) {
    const char *name = (const char *)sqlite3_column_text(list, LIST_NAME);
    if (name == NULL) {
      break;
    }
    sqlite3_str_appendchar(text, 1, (char)traits_of_row(list, name));
    sqlite3_str_append(text, name, (int)strlen(name) + 1);
  }
  sqlite3_finalize(list);
  const size_t size = (size_t)sqlite3_str_length(text);
  host->functions = sqlite3_str_finish(text);
  host->functions_size = code == SQLITE_DONE && host->functions != NULL ? size : 0;
  host->is_listed = true;
}

/* The traits that any form of the function has. An unknown function might have all of them. */
static int traits_of(builtins *host, const char *name) {
  if (!host->is_listed) {
    list_functions(host);
  }
  int traits = 0;
  bool is_known = false;
  for (size_t at = 0; at < host->functions_size; at += strlen(host->functions + at + 1) + 2) {
    const char *entry = host->functions + at;
    if (entry[1] == name[0] && strcmp(entry + 1, name) == 0) {
      traits |= entry[0];
      is_known = true;
    }
  }
  return is_known ? traits : EVERY_TRAIT;
}

bool builtins_have(builtins *host, const char *name) {
  return !(traits_of(host, name) & REPLACED);
}

bool builtins_have_pure(builtins *host, const char *name) {
  return !(traits_of(host, name) & (REPLACED | VARIES));
}

bool builtins_may_aggregate(builtins *host, const char *name) {
  return traits_of(host, name) & AGGREGATES;
}

bool builtins_is_deterministic(builtins *host, const char *name) {
  return !(traits_of(host, name) & VARIES);
}

bool builtins_may_be_unsafe(builtins *host, const char *name, bool is_trusted) {
  const int traits = traits_of(host, name);
  /* A word that is missing from a good list, such as a keyword, is no function at all. */
  return traits & UNKNOWN ? host->functions_size == 0
                          : (traits & (is_trusted ? DIRECT_ONLY : DIRECT_ONLY | NEEDS_TRUST)) != 0;
}

/* SQLite does not say whose a collation is, so we try pairs on which other orders differ. */
bool builtins_order_text(builtins *host) {
  static const char probe[] =
      "SELECT '', 'B' COLLATE BINARY < 'a' AND 'a' COLLATE BINARY < 'a ' AND "
      "'10' COLLATE BINARY < '9' AND 'z' COLLATE BINARY < '\xC3\xA9' AND "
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
  sqlite3_free(host->functions);
  *host = (builtins){.connection = host->connection};
}
