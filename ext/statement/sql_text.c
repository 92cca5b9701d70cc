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

void unquote_in_place(char *text) {
  const size_t size = quoted_length(text);
  if (size == 0 || text[size] != 0) {
    return;
  }
  const char closer = text[size - 1];
  size_t length = 0;
  for (size_t i = 1; i < size - 1; i += text[i] == closer ? 2 : 1) {
    text[length++] = text[i];
  }
  text[length] = 0;
}

char *unquote(const char *text, size_t size) {
  char *copy = sqlite3_mprintf("%.*s", (int)size, text);
  if (copy != NULL) {
    unquote_in_place(copy);
  }
  return copy;
}

void sql_fold_case(char *text) {
  for (; *text != 0; text++) {
    *text = (char)(*text >= 'A' && *text <= 'Z' ? *text - 'A' + 'a' : *text);
  }
}

/* Skips comments, byte order marks and the characters in `blanks`. */
static const char *skip(const char *sql, const char *blanks) {
  for (;;) {
    sql += strspn(sql, blanks);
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

const char *sql_skip_blanks(const char *sql) {
  return skip(sql, " \t\n\v\f\r;");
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

static size_t digit_count(const char *sql) {
  return strspn(sql, "0123456789");
}

static size_t number_length(const char *sql) {
  if (sql[0] == '0' && (sql[1] == 'x' || sql[1] == 'X')) {
    return 2 + strspn(sql + 2, "0123456789abcdefABCDEF");
  }
  size_t length = digit_count(sql);
  if (sql[length] == '.') {
    length += 1 + digit_count(sql + length + 1);
  }
  if (sql[length] == 'e' || sql[length] == 'E') {
    const size_t sign = sql[length + 1] == '+' || sql[length + 1] == '-' ? 1 : 0;
    const size_t digits = digit_count(sql + length + 1 + sign);
    length += digits > 0 ? 1 + sign + digits : 0;
  }
  return length;
}

static size_t bare_word_length(const char *sql) {
  return quoted_length(sql) > 0 ? 0 : sql_word_length(sql);
}

static size_t symbol_length(const char *sql) {
  static const char *const longer[] = {"->>", "->", "||", "<=", "<>", "<<", ">=", ">>", "==", "!="};
  for (size_t i = 0; i < COUNT(longer); i++) {
    if (sql[0] == longer[i][0] && strncmp(sql, longer[i], strlen(longer[i])) == 0) {
      return strlen(longer[i]);
    }
  }
  return strchr("()+-*/%=<>,&|~.;", sql[0]) != NULL ? 1 : 0;
}

sql_token sql_token_read(const char *sql) {
  sql = skip(sql, " \t\n\v\f\r");
  const char first = sql[0];
  if (first == 0) {
    return (sql_token){TOKEN_END, sql, 0};
  }
  size_t size = quoted_length(sql);
  if (size > 0) {
    return (sql_token){first == '\'' ? TOKEN_STRING : TOKEN_QUOTED_NAME, sql, size};
  }
  if ((first == 'x' || first == 'X') && sql[1] == '\'') {
    size = quoted_length(sql + 1);
    return (sql_token){size > 0 ? TOKEN_BLOB : TOKEN_UNKNOWN, sql, 1 + size};
  }
  if (isdigit((unsigned char)first) || (first == '.' && isdigit((unsigned char)sql[1]))) {
    size = number_length(sql);
    return (sql_token){bare_word_length(sql + size) == 0 ? TOKEN_NUMBER : TOKEN_UNKNOWN, sql, size};
  }
  if (first == '?') {
    return (sql_token){TOKEN_PARAMETER, sql, 1 + digit_count(sql + 1)};
  }
  if (first == ':' || first == '@' || first == '$') {
    size = 1 + bare_word_length(sql + 1);
    const bool is_plain = size > 1 && sql[size] != '(' && sql[size] != ':';
    return (sql_token){is_plain ? TOKEN_PARAMETER : TOKEN_UNKNOWN, sql, size};
  }
  size = sql_word_length(sql);
  if (size > 0) {
    return (sql_token){TOKEN_WORD, sql, size};
  }
  size = symbol_length(sql);
  return size > 0 ? (sql_token){TOKEN_SYMBOL, sql, size} : (sql_token){TOKEN_UNKNOWN, sql, 1};
}
