#include "ext/statement/sql_text.h"

#include <ctype.h>

#include "ext/table/arguments.h"

const char *sql_skip_blanks(const char *sql) {
  for (;;) {
    sql += strspn(sql, " \t\n\v\f\r;");
    if (strncmp(sql, "--", 2) == 0) {
      sql += strcspn(sql, "\n");
    } else if (strncmp(sql, "/*", 2) == 0) {
      const char *end = strstr(sql + 2, "*/");
      sql = end != NULL ? end + 2 : sql + strlen(sql);
    } else if (strncmp(sql, "\xEF\xBB\xBF", 3) == 0) {
      sql += 3;
    } else {
      return sql;
    }
  }
}

size_t sql_word_length(const char *sql) {
  size_t length = quoted_length(sql);
  if (length > 0) {
    return length;
  }
  for (unsigned char c; (c = (unsigned char)sql[length]) != 0; length++) {
    if (c < 0x80 && !isalnum(c) && c != '_' && c != '$') {
      break;
    }
  }
  return length;
}

const char *sql_next_token(const char *sql) {
  const size_t length = sql_word_length(sql);
  return sql_skip_blanks(sql + (length > 0 ? length : 1));
}

bool sql_is_word(const char *sql, const char *word) {
  const size_t quote = quoted_length(sql) > 0;
  const char *end = sql + sql_word_length(sql) - quote;
  for (sql += quote; sql < end && *word != 0 && sqlite3_strnicmp(sql, word, 1) == 0; word++) {
    sql += quote && *sql == *end ? 2 : 1; /* A doubled quote stands for one. */
  }
  return sql == end && *word == 0;
}

bool sql_take_word(const char **sql, const char *word) {
  const bool found = sql_is_word(*sql, word);
  *sql = found ? sql_next_token(*sql) : *sql;
  return found;
}
