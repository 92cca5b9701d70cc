#include "engine/exec/plan/scan_predicate.h"

#include "engine/read/filter.h"
#include "paimonlite/sys/pattern.h"
#include "paimonlite/sys/rows.h"

/* Predicates have no NOT. So the functions here take the flag `negated`, which asks for the rows in
 * which a condition is false; a row in which it is NULL belongs to neither. Each leaves `*out` NULL
 * if it has no exact predicate. */

typedef struct column {
  const paimon_table *table;
  size_t position;
  const paimon_type *type;
} column;

typedef struct translation {
  const pm_query *query;
  const paimon_source *source;
} translation;

static bool find_column(column *out, const translation *t, const paimon_expr *expr) {
  if (expr->op != PAIMON_EXPR_VARIABLE) {
    return false;
  }
  const pm_variable_info *info = &t->query->variables[expr->variable];
  *out = (column){paimon_read_builder_table(t->source->table), info->position, info->stored_type};
  return info->source == t->source && out->type != NULL && !pm_type_is_nested(out->type);
}

static paimon_status leaf(paimon_predicate **out, const column *c, paimon_operator op,
                          paimon_literal value, paimon_error *err) {
  return paimon_predicate_new(out, c->table, c->position, op, &value, op >= PAIMON_IN, err);
}

/* Gives the parts joined by AND or OR, unless `status` is a failure or a part is NULL. It frees the
 * parts in any case. */
static paimon_status combine(paimon_predicate **out, paimon_status status, bool as_and,
                             paimon_predicate **parts, size_t count, paimon_error *err) {
  bool has_all = status == PAIMON_OK;
  for (size_t i = 0; i < count; i++) {
    has_all &= parts[i] != NULL;
  }
  if (has_all) {
    status = as_and ? paimon_predicate_and(out, parts, count, err)
                    : paimon_predicate_or(out, parts, count, err);
  }
  for (size_t i = 0; i < count; i++) {
    paimon_predicate_free(parts[i]);
  }
  return status;
}

/* ---- Comparisons with a constant ---- */

static paimon_operator operator_of(paimon_expr_op op, bool swapped, bool negated) {
  switch (op) {
    case PAIMON_EXPR_EQUAL:
      return negated ? PAIMON_NOT_EQUAL : PAIMON_EQUAL;
    case PAIMON_EXPR_NOT_EQUAL:
      return negated ? PAIMON_EQUAL : PAIMON_NOT_EQUAL;
    default:
      break;
  }
  const bool is_less = op == PAIMON_EXPR_LESS || op == PAIMON_EXPR_LESS_OR_EQUAL;
  const bool is_strict = op == PAIMON_EXPR_LESS || op == PAIMON_EXPR_GREATER;
  if ((is_less != swapped) != negated) {
    return is_strict != negated ? PAIMON_LESS : PAIMON_LESS_OR_EQUAL;
  }
  return is_strict != negated ? PAIMON_GREATER : PAIMON_GREATER_OR_EQUAL;
}

/* Where a constant lies among a column's stored values. */
typedef struct placement {
  paimon_literal stored; /* The value that equals the constant, or else the first above it. */
  bool is_equal;
} placement;

/* Below this size every integer is a double, and different decimals are different doubles. */
#define EXACT_LIMIT (INT64_C(1) << 52)

/* Places a real among stored integers or decimals by binary search, since a larger one never gives
 * a smaller double. */
static bool place_real(placement *out, const paimon_type *type, double value) {
  const int32_t scale = type->kind == PAIMON_DECIMAL ? type->scale : 0;
  int64_t low = -EXACT_LIMIT;
  int64_t high = EXACT_LIMIT;
  if (!(value > paimon_decimal_to_double(low, scale) &&
        value < paimon_decimal_to_double(high, scale))) {
    return false;
  }
  while (low < high) {
    const int64_t middle = low + (high - low) / 2;
    if (paimon_decimal_to_double(middle, scale) < value) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  *out = (placement){{.integer = low}, paimon_decimal_to_double(low, scale) == value};
  return true;
}

/* Returns false if the constant, which is not NULL, cannot be placed exactly. */
static bool place(placement *out, const column *c, const paimon_expr *constant) {
  const bool is_real_column = pm_layout_is_real(c->type->layout);
  const bool has_fraction = c->type->kind == PAIMON_DECIMAL && c->type->scale != 0;
  *out = (placement){constant->constant, true};
  if (constant->domain == PAIMON_DOMAIN_INTEGER && (is_real_column || has_fraction)) {
    const pm_int128 integer = constant->constant.integer;
    if (integer < -EXACT_LIMIT || integer > EXACT_LIMIT) {
      return false;
    }
    out->stored.real = (double)(int64_t)integer;
  } else if (constant->domain != PAIMON_DOMAIN_REAL) {
    return true;
  }
  return is_real_column || place_real(out, c->type, out->stored.real);
}

/* A stored NaN counts as NULL. */
static paimon_status null_test(paimon_predicate **out, const column *c, bool negated,
                               paimon_error *err) {
  if (!pm_layout_is_real(c->type->layout)) {
    return leaf(out, c, negated ? PAIMON_IS_NOT_NULL : PAIMON_IS_NULL, (paimon_literal){0}, err);
  }
  if (negated) {
    return leaf(out, c, PAIMON_GREATER_OR_EQUAL, (paimon_literal){.real = -INFINITY}, err);
  }
  paimon_predicate *parts[2] = {0};
  paimon_status status = leaf(&parts[0], c, PAIMON_IS_NULL, (paimon_literal){0}, err);
  if (status == PAIMON_OK) {
    status = leaf(&parts[1], c, PAIMON_IS_NAN, (paimon_literal){0}, err);
  }
  return combine(out, status, false, parts, PM_COUNT(parts), err);
}

static paimon_status compare(paimon_predicate **out, const column *c, paimon_operator op,
                             const paimon_expr *constant, paimon_error *err) {
  placement p;
  if (constant->is_null) {
    return paimon_predicate_or(out, NULL, 0, err);
  }
  if (!place(&p, c, constant)) {
    return PAIMON_OK;
  }
  if (p.is_equal) {
    return leaf(out, c, op, p.stored, err);
  }
  switch (op) {
    case PAIMON_EQUAL:
      return paimon_predicate_or(out, NULL, 0, err);
    case PAIMON_NOT_EQUAL:
      return null_test(out, c, true, err);
    case PAIMON_LESS:
    case PAIMON_LESS_OR_EQUAL:
      return leaf(out, c, PAIMON_LESS, p.stored, err);
    default:
      return leaf(out, c, PAIMON_GREATER_OR_EQUAL, p.stored, err);
  }
}

/* `column IS constant` is never NULL, so its negation includes the column's NULLs. */
static paimon_status same_as(paimon_predicate **out, const column *c, const paimon_expr *constant,
                             bool negated, paimon_error *err) {
  if (constant->is_null) {
    return null_test(out, c, negated, err);
  }
  if (!negated) {
    return compare(out, c, PAIMON_EQUAL, constant, err);
  }
  paimon_predicate *parts[2] = {0};
  paimon_status status = null_test(&parts[0], c, false, err);
  if (status == PAIMON_OK) {
    status = compare(&parts[1], c, PAIMON_NOT_EQUAL, constant, err);
  }
  return combine(out, status, false, parts, PM_COUNT(parts), err);
}

static paimon_status comparison(paimon_predicate **out, const translation *t,
                                const paimon_expr *expr, bool negated, paimon_error *err) {
  const bool swapped = expr->arguments[0]->op == PAIMON_EXPR_CONSTANT;
  const paimon_expr *constant = expr->arguments[swapped ? 0 : 1];
  column c;
  if (constant->op != PAIMON_EXPR_CONSTANT || !find_column(&c, t, expr->arguments[swapped])) {
    return PAIMON_OK;
  }
  return expr->op == PAIMON_EXPR_SAME
             ? same_as(out, &c, constant, negated, err)
             : compare(out, &c, operator_of(expr->op, swapped, negated), constant, err);
}

static paimon_status in_list(paimon_predicate **out, const column *c, const paimon_expr *expr,
                             paimon_error *err) {
  paimon_literal *values = calloc(expr->argument_count, sizeof *values);
  PM_ALLOCATED(values);
  size_t count = 0;
  bool is_exact = true;
  for (size_t i = 1; is_exact && i < expr->argument_count; i++) {
    placement p = {0};
    is_exact = expr->arguments[i]->is_null || place(&p, c, expr->arguments[i]);
    if (p.is_equal) {
      values[count++] = p.stored;
    }
  }
  const paimon_status status =
      is_exact ? paimon_predicate_new(out, c->table, c->position, PAIMON_IN, values, count, err)
               : PAIMON_OK;
  free(values);
  return status;
}

static paimon_status match(paimon_predicate **out, const column *c, const paimon_expr *expr,
                           bool negated, paimon_error *err) {
  const paimon_expr *text = expr->arguments[1];
  paimon_pattern pattern = {
      .syntax = expr->op == PAIMON_EXPR_LIKE ? PAIMON_PATTERN_LIKE : PAIMON_PATTERN_GLOB,
      .text = text->constant.bytes,
      .size = text->constant.size};
  if (expr->argument_count > 2) {
    const paimon_expr *escape = expr->arguments[2];
    if (escape->is_null || escape->constant.size != 1) {
      return PAIMON_OK;
    }
    pattern.escape = *(const uint8_t *)escape->constant.bytes;
  }
  return text->is_null
             ? PAIMON_OK
             : paimon_predicate_pattern(out, c->table, c->position, &pattern, negated, err);
}

/* ---- Whole conditions ---- */

static paimon_status translate(paimon_predicate **out, const translation *t,
                               const paimon_expr *expr, bool negated, paimon_error *err);

static paimon_status connective(paimon_predicate **out, const translation *t,
                                const paimon_expr *expr, bool negated, paimon_error *err) {
  paimon_predicate **parts = calloc(expr->argument_count, sizeof *parts);
  PM_ALLOCATED(parts);
  paimon_status status = PAIMON_OK;
  for (size_t i = 0; status == PAIMON_OK && i < expr->argument_count; i++) {
    status = translate(&parts[i], t, expr->arguments[i], negated, err);
  }
  const bool as_and = (expr->op == PAIMON_EXPR_AND) != negated;
  status = combine(out, status, as_and, parts, expr->argument_count, err);
  free(parts);
  return status;
}

static paimon_status translate(paimon_predicate **out, const translation *t,
                               const paimon_expr *expr, bool negated, paimon_error *err) {
  column c;
  switch (expr->op) {
    case PAIMON_EXPR_CONSTANT:
      return !expr->is_null && (expr->constant.integer != 0) != negated
                 ? paimon_predicate_and(out, NULL, 0, err)
                 : paimon_predicate_or(out, NULL, 0, err);
    case PAIMON_EXPR_VARIABLE:
      return find_column(&c, t, expr) ? leaf(out, &c, negated ? PAIMON_EQUAL : PAIMON_NOT_EQUAL,
                                             (paimon_literal){0}, err)
                                      : PAIMON_OK;
    case PAIMON_EXPR_NOT:
      return translate(out, t, expr->arguments[0], !negated, err);
    case PAIMON_EXPR_AND:
    case PAIMON_EXPR_OR:
      return connective(out, t, expr, negated, err);
    case PAIMON_EXPR_IS_NULL:
      return find_column(&c, t, expr->arguments[0]) ? null_test(out, &c, negated, err) : PAIMON_OK;
    case PAIMON_EXPR_IN:
      /* NOT IN seldom rules out a file, so it is left to the filter that follows the scan. */
      return !negated && find_column(&c, t, expr->arguments[0]) ? in_list(out, &c, expr, err)
                                                                : PAIMON_OK;
    case PAIMON_EXPR_LIKE:
    case PAIMON_EXPR_GLOB:
      return find_column(&c, t, expr->arguments[0]) ? match(out, &c, expr, negated, err)
                                                    : PAIMON_OK;
    case PAIMON_EXPR_EQUAL:
    case PAIMON_EXPR_NOT_EQUAL:
    case PAIMON_EXPR_LESS:
    case PAIMON_EXPR_LESS_OR_EQUAL:
    case PAIMON_EXPR_GREATER:
    case PAIMON_EXPR_GREATER_OR_EQUAL:
    case PAIMON_EXPR_SAME:
      return comparison(out, t, expr, negated, err);
    default:
      return PAIMON_OK;
  }
}

paimon_status pm_scan_predicate(paimon_predicate **out, const pm_query *query,
                                const paimon_source *source, const paimon_expr *condition,
                                paimon_error *err) {
  const translation t = {query, source};
  *out = NULL;
  return translate(out, &t, condition, false, err);
}
