#include "ext/statement/sql_text.h"

#include <ctype.h>

size_t quoted_length(const char *text) {
  if (text[0] != '\'' && text[0] != '"' && text[0] != '`' && text[0] != '[') {
    return 0;
  }
  const char closer = text[0] == '[' ? ']' : text[0];
  for (size_t i = 1; text[i] != 0; i++) {
    if (text[i] == closer && text[++i] != closer) {
      return i;
    }
  }
  return 0;
}

char *unquote(const char *text, size_t size) {
  char *copy = sqlite3_mprintf("%.*s", (int)size, text);
  if (copy != NULL && size > 0 && quoted_length(copy) == size) {
    const char closer = text[size - 1];
    size_t length = 0;
    for (size_t i = 1; i < size - 1; i += text[i] == closer ? 2 : 1) {
      copy[length++] = text[i];
    }
    copy[length] = 0;
  }
  return copy;
}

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
  const size_t quote = quoted_length(sql) > 0 ? 1 : 0;
  const char *end = sql + sql_word_length(sql) - quote;
  for (sql += quote; sql < end && *word != 0 && sqlite3_strnicmp(sql, word, 1) == 0; word++) {
    sql += quote && *sql == *end ? 2 : 1; /* A doubled quote stands for one. */
  }
  return sql == end && *word == 0;
}

bool sql_take_word(const char **sql, const char *word) {
  const bool found = sql_is_word(*sql, word);
  if (found) {
    *sql = sql_next_token(*sql);
  }
  return found;
}
