/* Turns a comparison of a time's text with constant text into a range of stored times. The engine
 * then makes no text, and can skip files by their statistics. */
#include "ext/plan/stored_order.h"
#include "ext/query/bind/binder.h"
#include "ext/values/time_collation.h"

static bool fits(paimon_int128 stored) {
  return stored == (int64_t)stored;
}

const paimon_expr *time_constant(binder *b, const paimon_type *type, paimon_int128 stored) {
  if (!fits(stored)) {
    return binder_decline(b, "a time does not fit in 64 bits of its column's unit").expr;
  }
  return node_make(b, (paimon_expr){.op = PAIMON_EXPR_CONSTANT,
                                    .domain = PAIMON_DOMAIN_TIME,
                                    .type = type,
                                    .constant = {.integer = stored}});
}

const paimon_expr *time_convert(binder *b, const paimon_expr *time, const paimon_type *type) {
  if (time->domain == PAIMON_DOMAIN_TIME &&
      stored_plain_times(time->type).end == stored_plain_times(type).end) {
    return time;
  }
  const paimon_expr like = {.domain = PAIMON_DOMAIN_TIME, .type = type};
  return node_like(b, PAIMON_EXPR_TO_TIME, &like, &time, 1);
}

/* `op` is LESS or GREATER_OR_EQUAL. */
static const paimon_expr *compare_with_edge(binder *b, paimon_expr_op op, const paimon_expr *time,
                                            paimon_int128 edge) {
  if (edge > INT64_MAX && paimon_type_layout(time->type) != PAIMON_LAYOUT_INT128) {
    op = op == PAIMON_EXPR_LESS ? PAIMON_EXPR_LESS_OR_EQUAL : PAIMON_EXPR_GREATER;
    edge = INT64_MAX;
  }
  return node_test(b, op, time, time_constant(b, time->type, edge));
}

static const paimon_expr *is_within(binder *b, const paimon_expr *time, span range) {
  if (range.start == range.end) {
    return comparison_known(b, value_of(VALUE_TIME, time), false);
  }
  if (range.start + 1 == range.end) {
    return node_test(b, PAIMON_EXPR_EQUAL, time, time_constant(b, time->type, range.start));
  }
  return node_and(b, compare_with_edge(b, PAIMON_EXPR_GREATER_OR_EQUAL, time, range.start),
                  compare_with_edge(b, PAIMON_EXPR_LESS, time, range.end));
}

const paimon_expr *time_require_plain(binder *b, const paimon_expr *time) {
  if (binder_failed(b) || time->op == PAIMON_EXPR_REQUIRE) {
    return time;
  }
  /* Every time that fits in 64 bits of nanoseconds is plain, and the engine declines the others
   * when it reads them. The REQUIRE still keeps a scan's filter from judging them unread. */
  const span plain = stored_plain_times(time->type);
  const paimon_expr *is_plain = fits(plain.end) ? is_within(b, time, plain) : node_integer(b, 1);
  return node_of(b, PAIMON_EXPR_REQUIRE, PAIMON_DOMAIN_TIME, time, is_plain);
}

static const paimon_expr *compare_with_ties(binder *b, paimon_expr_op op, const paimon_expr *time,
                                            span ties) {
  if (binder_failed(b)) {
    return value_null().expr;
  }
  switch (op) {
    case PAIMON_EXPR_EQUAL:
      return is_within(b, time, ties);
    case PAIMON_EXPR_NOT_EQUAL:
      return ties.start + 1 == ties.end
                 ? node_test(b, op, time, time_constant(b, time->type, ties.start))
                 : node_not(b, is_within(b, time, ties));
    case PAIMON_EXPR_LESS:
      return compare_with_edge(b, op, time, ties.start);
    case PAIMON_EXPR_LESS_OR_EQUAL:
      return compare_with_edge(b, PAIMON_EXPR_LESS, time, ties.end);
    case PAIMON_EXPR_GREATER:
      return compare_with_edge(b, PAIMON_EXPR_GREATER_OR_EQUAL, time, ties.end);
    default:
      return compare_with_edge(b, op, time, ties.start);
  }
}

/* The plain times whose text, cut to `size` characters, is `text`. */
static span ties_of_prefix(const paimon_type *type, size_t size, cell text) {
  const bool is_longer = text.size > size;
  text.size = MIN(text.size, size);
  const span ties = stored_ties_of_text(type, &text, text.size == size);
  return is_longer ? (span){ties.end, ties.end} : ties;
}

/* Compares by the bytes of the text, whose order is that of the stored values only for plain times.
 * The others start with a sign, so they sort before any `text` that starts with a digit. */
static const paimon_expr *compare_prefix(binder *b, paimon_expr_op op, const paimon_expr *time,
                                         size_t size, cell text, bool is_filter) {
  const span plain = stored_plain_times(time->type);
  const span ties = ties_of_prefix(time->type, size, text);
  const bool can_prune = is_filter && op != PAIMON_EXPR_NOT_EQUAL && text.size > 0 &&
                         *(const uint8_t *)text.bytes >= '0' &&
                         paimon_type_kind(time->type) != PAIMON_TIME;
  if (can_prune && op == PAIMON_EXPR_EQUAL) {
    return compare_with_ties(b, op, time, ties);
  }
  const bool is_upper_limit = op == PAIMON_EXPR_LESS || op == PAIMON_EXPR_LESS_OR_EQUAL;
  if (can_prune && fits(plain.end) && !is_upper_limit) {
    return node_and(b, compare_with_ties(b, op, time, ties),
                    compare_with_edge(b, PAIMON_EXPR_LESS, time, plain.end));
  }
  const paimon_expr *exact = compare_with_ties(b, op, time_require_plain(b, time), ties);
  if (!can_prune || (is_upper_limit && !fits(plain.end))) {
    return exact;
  }
  /* Add a test that a scan can use. It passes every time that may match, plain or not. */
  const paimon_expr *may_match = compare_with_ties(b, op, time, ties);
  if (is_upper_limit) {
    may_match =
        node_or(b, may_match, compare_with_edge(b, PAIMON_EXPR_GREATER_OR_EQUAL, time, plain.end));
  }
  return node_and(b, may_match, exact);
}

const paimon_expr *time_compare(binder *b, collation order, paimon_expr_op op, bound_value v,
                                cell text, bool is_filter) {
  if (binder_failed(b) || order == COLLATION_OTHER) {
    return NULL;
  }
  if (order != COLLATION_TIME && v.prefix_of != NULL) {
    return compare_prefix(b, op, v.prefix_of, v.prefix_size, text, is_filter);
  }
  if (v.kind != VALUE_TIME) {
    return NULL;
  }
  if (order != COLLATION_TIME) {
    return compare_prefix(b, op, v.expr, SIZE_MAX, text, is_filter);
  }
  time_key_room room;
  const cell key = time_key(&room, &text);
  return paimon_type_kind(v.expr->type) == PAIMON_TIME
             ? compare_prefix(b, op, v.expr, SIZE_MAX, key, is_filter)
             : compare_with_ties(b, op, v.expr, stored_ties_of_moment(v.expr->type, &key));
}
