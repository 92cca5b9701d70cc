#include "engine/meta/ddl/flink_expression.h"

#include "engine/data/type/tokens.h"

/* The most fractional digits that Flink allows in a watermark, its measure of event time. */
enum { WATERMARK_PRECISION = 3 };

/* ---- Finding names ---- */

static paimon_status take_identifier(const char **out, pm_parser *p) {
  paimon_error *err = p->err;
  if (pm_peek(p) == '`') {
    return pm_take_quoted(out, p);
  }
  const pm_slice word = pm_take_word(p);
  PM_ALLOCATED(*out = pm_arena_copy(p->arena, word.data, word.size));
  return PAIMON_OK;
}

/* Skips a string. In INTERVAL '5' SECOND it also skips the unit, which would look like a column. */
static paimon_status skip_string(pm_parser *p, bool is_interval) {
  const char *ignored;
  PM_TRY(pm_take_quoted(&ignored, p));
  if (is_interval) {
    pm_take_word(p);
  }
  return PAIMON_OK;
}

/* Advances past the next name that may be a column's, and gives it. Gives NULL at the end of the
 * text. Flink puts names in backquotes, but people who set the option by hand may not. */
static paimon_status take_column(const char **out, pm_parser *p) {
  for (int next = pm_peek(p); next >= 0; next = pm_peek(p)) {
    const bool is_interval = PM_TAKE(p, "INTERVAL");
    if (pm_peek(p) == '\'') {
      PM_TRY(skip_string(p, is_interval));
      continue;
    }
    const bool is_member = pm_take(p, '.');
    const size_t left = p->rest.size;
    PM_TRY(take_identifier(out, p));
    if (p->rest.size == left) {
      pm_advance(p, left > 0 && !is_member && !is_interval); /* Skip an operator. */
    } else if (!is_member && pm_peek(p) != '(' && (next < '0' || next > '9')) {
      return PAIMON_OK;
    }
  }
  *out = NULL;
  return PAIMON_OK;
}

/* Advances past a constant subscript, such as [1] or ['key'], if one comes next. */
static paimon_status take_subscript(bool *taken, pm_parser *p) {
  pm_parser ahead = *p;
  *taken = pm_take(&ahead, '[');
  const int next = pm_peek(&ahead);
  if (*taken && next == '\'') {
    PM_TRY(skip_string(&ahead, false));
  } else if (next >= '0' && next <= '9') {
    pm_take_word(&ahead);
  }
  *taken = *taken && pm_take(&ahead, ']');
  *p = *taken ? ahead : *p;
  return PAIMON_OK;
}

paimon_status pm_flink_expression_names(pm_map *names, pm_arena *arena, const char *text,
                                        paimon_error *err) {
  pm_parser p = {.rest = pm_slice_of(text), .arena = arena, .err = err};
  for (;;) {
    const char *name;
    PM_TRY(take_column(&name, &p));
    if (name == NULL) {
      return PAIMON_OK;
    }
    PM_TRY(pm_map_put(names, pm_slice_of(name), 0, err));
  }
}

/* Whether the expression has only names in backquotes, numbers, + - * / and grouping. */
static bool is_arithmetic(const char *text) {
  bool quoted = false;
  char last = 0;
  for (; *text != 0; text++) {
    quoted ^= *text == '`';
    if (!quoted && *text != ' ') {
      if (strchr("`0123456789.+-*/()", *text) == NULL || (*text == '(' && last == '`')) {
        return false;
      }
      last = *text;
    }
  }
  return true;
}

/* ---- Judging a change ---- */

typedef struct checker {
  const pm_flink_expression *expression;
  bool takes_any_number;
  pm_parser parser;
} checker;

static bool is_safe_substitute(const checker *c, const paimon_type *from, const paimon_type *to) {
  if (from->kind != to->kind) {
    return (pm_type_is_string(from) && pm_type_is_string(to)) ||
           (c->takes_any_number && pm_type_is_number(from) && pm_type_is_number(to));
  }
  if (c->expression->gives_watermark && pm_type_is_timestamp(from)) {
    return to->precision <= WATERMARK_PRECISION || from->precision > WATERMARK_PRECISION;
  }
  bool alike = from->field_count == to->field_count;
  for (size_t i = 0; alike && i < from->field_count; i++) {
    alike = from->fields[i].id == to->fields[i].id &&
            strcmp(from->fields[i].name, to->fields[i].name) == 0 &&
            is_safe_substitute(c, from->fields[i].type, to->fields[i].type);
  }
  return alike;
}

static paimon_status refuse(const checker *c, const char *action, const char *name) {
  return pm_invalid(c->parser.err,
                    "cannot %s '%s', which Flink's %s uses; change or drop that in Flink first",
                    action, name, c->expression->owner);
}

/* Checks one use of the field `name`, with the members and subscripts that follow it in the
 * expression. `from` and `to` are the enclosing row before and after the change. */
static paimon_status check_use(checker *c, const char *name, const paimon_type *from,
                               const paimon_type *to) {
  pm_parser *p = &c->parser;
  const size_t was_at = pm_type_find_name(from, name, 0);
  if (was_at == PM_ABSENT) {
    return PAIMON_OK; /* A keyword, or a column that only Flink has. */
  }
  const size_t at = pm_type_find_id(to, from->fields[was_at].id, was_at);
  if (at == PM_ABSENT || strcmp(to->fields[at].name, name) != 0) {
    return refuse(c, at == PM_ABSENT ? "drop" : "rename", name);
  }
  from = from->fields[was_at].type;
  to = to->fields[at].type;
  bool subscripted = true;
  while (subscripted && from->kind == to->kind &&
         (from->kind == PAIMON_ARRAY ||
          (from->kind == PAIMON_MAP && pm_type_equal(from->fields[0].type, to->fields[0].type)))) {
    PM_TRY(take_subscript(&subscripted, p));
    from = subscripted ? from->fields[from->field_count - 1].type : from;
    to = subscripted ? to->fields[to->field_count - 1].type : to;
  }
  if (from->kind == PAIMON_ROW && to->kind == PAIMON_ROW && pm_take(p, '.')) {
    PM_TRY(take_identifier(&name, p));
    return check_use(c, name, from, to);
  }
  return is_safe_substitute(c, from, to) ? PAIMON_OK : refuse(c, "give this type to", name);
}

paimon_status pm_flink_expression_check(const pm_flink_expression *expression, pm_arena *arena,
                                        const paimon_type *before, const paimon_type *after,
                                        paimon_error *err) {
  checker c = {expression,
               !expression->gives_watermark && is_arithmetic(expression->text),
               {.rest = pm_slice_of(expression->text), .arena = arena, .err = err}};
  for (;;) {
    const char *name;
    PM_TRY(pm_within(take_column(&name, &c.parser), err, "Flink's %s", expression->owner));
    if (name == NULL) {
      return PAIMON_OK;
    }
    PM_TRY(check_use(&c, name, before, after));
  }
}
