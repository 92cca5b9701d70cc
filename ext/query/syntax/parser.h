/* A recursive-descent parser for SQLite's SELECT. It reads valid SQL as SQLite does, or declines
 * with PAIMON_UNSUPPORTED. It also lets some invalid SQL pass, which SQLite then refuses. */
#pragma once

#include "ext/query/syntax/tree.h"
#include "ext/statement/sql_text.h"

typedef struct parser {
  sql_statement *statement;
  sql_token token;
  const char *taken_end; /* The end of the token before `token`. */
  int depth;
} parser;

/* Parses the SELECT of a CREATE VIEW statement. */
paimon_status parse_view(sql_select **out, sql_statement *statement, const char *sql,
                         paimon_error *err);

/* Makes room for one more item in an array of `count` items that only this function has allocated.
 * `array` is the address of the array's pointer. */
paimon_status sql_array_grow(void *array, size_t count, size_t size, paimon_arena *arena,
                             paimon_error *err);

/* Appends to such an array, or returns from the calling function, which has an `err`. */
#define SQL_APPEND(arena, array, count, item)                                               \
  do {                                                                                      \
    TRY(sql_array_grow((void *)&(array), count, sizeof(__typeof__(*(array))), arena, err)); \
    (array)[count] = (item);                                                                \
    (count)++;                                                                              \
  } while (0)

static inline paimon_status sql_too_deep(paimon_error *err) {
  return fail(err, PAIMON_UNSUPPORTED, "the statement is nested too deeply");
}

/* ---- The rest is shared by the parser's own files ---- */

void parser_advance(parser *p);
/* The token after the current one. */
sql_token parser_peek(const parser *p);
/* Takes the current token if it is the keyword or symbol `text`. */
bool parser_take(parser *p, const char *text);
paimon_status parser_expect(parser *p, const char *text, paimon_error *err);
/* Declines the statement at the current token. */
paimon_status parser_decline(const parser *p, paimon_error *err);
/* The text from `start` to the end of the last token taken. */
sql_span parser_span(const parser *p, const char *start);
/* Whether the token may be a name, rather than a keyword that continues the statement. */
bool token_may_be_name(sql_token token);
bool token_starts_select(sql_token token);

/* Takes a name or a string, and gives it without quotes. */
paimon_status parse_name(const char **out, parser *p, paimon_error *err);
/* Takes a parameter, and gives the number that SQLite assigns to it. */
paimon_status parse_parameter(int *out, parser *p, paimon_error *err);

/* Makes an expression whose text starts at `start`. parser_end_expr completes it. */
paimon_status parser_begin_expr(sql_expr **out, parser *p, sql_expr_kind kind, const char *start,
                                paimon_error *err);
paimon_status parser_end_expr(parser *p, sql_expr *expr, paimon_error *err);
paimon_status parse_expr(sql_expr **out, parser *p, paimon_error *err);
/* Parses an expression, or a list of them with commas, as further arguments of `parent`. */
paimon_status parse_argument(sql_expr *parent, parser *p, paimon_error *err);
paimon_status parse_arguments(sql_expr *parent, parser *p, paimon_error *err);
/* Parses an operand that starts with no operator, such as a literal, a name, a call or CASE. */
paimon_status parse_primary(sql_expr **out, parser *p, paimon_error *err);
/* Parses a window's definition in parentheses, and adds its expressions to `parent`. */
paimon_status parse_window(sql_expr *parent, parser *p, paimon_error *err);
/* Parses what may follow a sort key: ASC or DESC, and NULLS FIRST or NULLS LAST. */
void parse_direction(sql_order_term *term, parser *p);
paimon_status parse_select(sql_select **out, parser *p, paimon_error *err);
/* Parses the subquery of an expression. */
paimon_status parse_select_of(sql_expr *expr, parser *p, paimon_error *err);
