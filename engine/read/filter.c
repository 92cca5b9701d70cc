#include "engine/read/filter.h"

#include "engine/base/options/options.h"
#include "engine/data/predicate/neighbour.h"
#include "engine/data/predicate/pattern_leaf.h"
#include "engine/data/text/number.h"
#include "engine/data/text/parse.h"
#include "engine/data/type/type_text.h"

static void predicate_clear(void *self) {
  paimon_predicate *predicate = self;
  pm_held_release(&predicate->parts);
  pm_arena_release(&predicate->arena);
}

paimon_status pm_filter_new(paimon_predicate **out, paimon_error *err) {
  PM_ALLOCATED(*out = pm_object_new(sizeof **out, predicate_clear));
  return PAIMON_OK;
}

static pm_value value_of(paimon_layout layout, const paimon_literal *literal) {
  if (layout == PAIMON_LAYOUT_BYTES) {
    return (pm_value){.bytes = {literal->bytes, literal->size}};
  }
  return pm_layout_is_real(layout) ? (pm_value){.real = literal->real}
                                   : (pm_value){.integer = literal->integer};
}

static pm_interval everything(paimon_layout layout) {
  if (layout == PAIMON_LAYOUT_BYTES) {
    return (pm_interval){.low = {.bytes = {0}}, .high = PM_NULL_VALUE};
  }
  return pm_layout_is_real(layout)
             ? (pm_interval){.low = {.real = -INFINITY}, .high = {.real = INFINITY}}
             : (pm_interval){.low = {.integer = PM_INT128_MIN}, .high = {.integer = PM_INT128_MAX}};
}

/* Moves `value` to the next number above or below it. Returns false if there is none. */
static bool step(pm_value *value, paimon_layout layout, int direction) {
  if (!pm_layout_is_real(layout)) {
    return !__builtin_add_overflow(value->integer, direction, &value->integer);
  }
  const double was = value->real;
  value->real = direction > 0 ? pm_double_above(was) : pm_double_below(was);
  return value->real != was;
}

/* The values that a comparison accepts. The caller has made room for the intervals. */
typedef struct interval_set {
  paimon_layout layout;
  pm_interval *intervals;
  size_t count;
} interval_set;

static void add_below(interval_set *s, pm_value value, bool included) {
  pm_interval *interval = &s->intervals[s->count];
  *interval = everything(s->layout);
  interval->high = value;
  interval->high_open = !included && s->layout == PAIMON_LAYOUT_BYTES;
  if (included || interval->high_open || step(&interval->high, s->layout, -1)) {
    s->count++;
  }
}

static paimon_status add_above(interval_set *s, pm_arena *arena, pm_value value, bool included,
                               paimon_error *err) {
  pm_interval *interval = &s->intervals[s->count];
  *interval = everything(s->layout);
  interval->low = value;
  if (!included && s->layout == PAIMON_LAYOUT_BYTES) {
    /* The next higher string is this one followed by a NUL, which pm_arena_copy appends. */
    PM_ALLOCATED(interval->low.bytes.data =
                     pm_arena_copy(arena, value.bytes.data, value.bytes.size));
    interval->low.bytes.size++;
    included = true;
  }
  if (included || step(&interval->low, s->layout, 1)) {
    s->count++;
  }
  return PAIMON_OK;
}

/* Adds the strings from `prefix` up to the first string that no longer starts with it. */
static paimon_status add_prefix(interval_set *s, pm_arena *arena, pm_slice prefix,
                                paimon_error *err) {
  if (s->layout != PAIMON_LAYOUT_BYTES) {
    return pm_invalid(err, "only strings and bytes have a prefix");
  }
  uint8_t *beyond = pm_arena_copy(arena, prefix.data, prefix.size);
  PM_ALLOCATED(beyond);
  size_t size = prefix.size;
  while (size > 0 && ++beyond[size - 1] == 0) {
    size--;
  }
  s->intervals[s->count++] =
      (pm_interval){{.bytes = prefix}, {.bytes = {beyond, size}, .null = size == 0}, size > 0};
  return PAIMON_OK;
}

static paimon_status add_comparison(interval_set *s, pm_arena *arena, paimon_operator op,
                                    pm_value value, paimon_error *err) {
  if (pm_layout_is_real(s->layout) && isnan(value.real)) {
    return PAIMON_OK;
  }
  switch (op) {
    case PAIMON_IN:
    case PAIMON_EQUAL:
      s->intervals[s->count++] = (pm_interval){value, value, false};
      return PAIMON_OK;
    case PAIMON_NOT_EQUAL:
      add_below(s, value, false);
      return add_above(s, arena, value, false, err);
    case PAIMON_LESS:
    case PAIMON_LESS_OR_EQUAL:
      add_below(s, value, op == PAIMON_LESS_OR_EQUAL);
      return PAIMON_OK;
    case PAIMON_GREATER:
    case PAIMON_GREATER_OR_EQUAL:
      return add_above(s, arena, value, op == PAIMON_GREATER_OR_EQUAL, err);
    case PAIMON_STARTS_WITH:
      return add_prefix(s, arena, value.bytes, err);
    default:
      return pm_invalid(err, "unknown operator %d", (int)op);
  }
}

static paimon_status make_leaf(paimon_predicate *predicate, pm_leaf leaf, paimon_operator op,
                               const paimon_literal *literals, size_t count, paimon_error *err) {
  if (op != PAIMON_IN && count != (op > PAIMON_IN ? 1U : 0U)) {
    return pm_invalid(err, "the operator does not take %zu literals", count);
  }
  interval_set s = {leaf.layout, PM_NEW(&predicate->arena, pm_interval, count + 1), 0};
  PM_ALLOCATED(s.intervals);
  for (size_t i = 0; i < count; i++) {
    PM_TRY(add_comparison(&s, &predicate->arena, op, value_of(leaf.layout, &literals[i]), err));
  }
  if (op == PAIMON_IS_NOT_NULL) {
    s.intervals[s.count++] = everything(leaf.layout);
  }
  leaf.intervals = s.intervals;
  leaf.interval_count = s.count;
  leaf.null = op == PAIMON_IS_NULL;
  leaf.nan = pm_layout_is_real(leaf.layout) && (op == PAIMON_IS_NAN || op == PAIMON_IS_NOT_NULL);
  return pm_predicate_leaf(&predicate->root, &predicate->arena, &leaf, err);
}

paimon_status paimon_predicate_new(paimon_predicate **out, const paimon_table *table, size_t column,
                                   paimon_operator op, const paimon_literal *literals, size_t count,
                                   paimon_error *err) {
  const paimon_type *row = paimon_table_type(table);
  *out = NULL;
  if (column >= row->field_count || pm_type_is_nested(row->fields[column].type)) {
    return pm_invalid(err, "the table has no scalar column at position %zu", column);
  }
  PM_TRY(pm_filter_new(out, err));
  const pm_leaf leaf = {.column = column, .layout = row->fields[column].type->layout};
  return pm_release_if_failed(out, make_leaf(*out, leaf, op, literals, count, err));
}

paimon_status paimon_predicate_pattern(paimon_predicate **out, const paimon_table *table,
                                       size_t column, const paimon_pattern *pattern,
                                       bool is_negated, paimon_error *err) {
  const paimon_type *row = paimon_table_type(table);
  *out = NULL;
  if (column >= row->field_count || row->fields[column].type->layout != PAIMON_LAYOUT_BYTES) {
    return pm_invalid(err, "the table has no column of strings or bytes at position %zu", column);
  }
  PM_TRY(pm_filter_new(out, err));
  return pm_release_if_failed(
      out, pm_predicate_pattern(&(*out)->root, &(*out)->arena, column, pattern, is_negated, err));
}

/* Whether `value` was parsed from `text` without rounding. A rounded value would make a comparison
 * accept or reject the wrong rows. */
static bool is_exact(const pm_value *value, const paimon_type *type, pm_slice text) {
  if (type->kind == PAIMON_DECIMAL) {
    pm_number number;
    pm_int128 rounded;
    bool exact;
    return pm_number_scan(&number, pm_trim(text)) &&
           pm_number_round(&rounded, &exact, &number, type->scale) && exact;
  }
  if (type->kind != PAIMON_TIME && !pm_type_is_timestamp(type)) {
    return true;
  }
  const paimon_type nanos = {.kind = type->kind, .layout = PAIMON_LAYOUT_INT128, .precision = 9};
  pm_value finest;
  paimon_error ignored;
  return pm_value_parse(&finest, type->kind == PAIMON_TIME ? &pm_type_time_nanos : &nanos, text,
                        &ignored) == PAIMON_OK &&
         finest.integer == value->integer * pm_type_unit_nanos(type);
}

static paimon_status parse_literal(paimon_literal *out, const paimon_type *type, pm_slice text,
                                   paimon_error *err) {
  if (type->layout == PAIMON_LAYOUT_BYTES) {
    *out = (paimon_literal){.bytes = text.data, .size = text.size};
    return PAIMON_OK;
  }
  pm_value value;
  PM_TRY(pm_value_parse(&value, type, text, err));
  if (value.null || !is_exact(&value, type, text)) {
    return pm_invalid(err, "%s cannot hold it exactly", pm_type_label_of(type).text);
  }
  *out = pm_layout_is_real(type->layout) ? (paimon_literal){.real = value.real}
                                         : (paimon_literal){.integer = value.integer};
  return PAIMON_OK;
}

paimon_status paimon_predicate_parse(paimon_predicate **out, const paimon_table *table,
                                     const char *column, paimon_operator op,
                                     const char *const *values, size_t count, paimon_error *err) {
  const paimon_type *row = paimon_table_type(table);
  const size_t position = pm_type_find_name(row, column, 0);
  *out = NULL;
  if (position == PM_ABSENT) {
    return pm_fail(err, PAIMON_NOT_FOUND, "there is no column '%s'", column);
  }
  const paimon_type *type = row->fields[position].type;
  if (pm_type_is_nested(type)) {
    return pm_invalid(err, "a predicate cannot test the nested column '%s'", column);
  }
  paimon_literal *literals = calloc(count + 1, sizeof *literals);
  PM_ALLOCATED(literals);
  paimon_status status;
  for (size_t i = 0; i < count; i++) {
    if (values[i] == NULL) {
      PM_STEP(pm_invalid(err, "column '%s': test for NULL with PAIMON_IS_NULL", column));
    }
    PM_STEP(pm_within(parse_literal(&literals[i], type, pm_slice_of(values[i]), err), err,
                      "column '%s', value '%s'", column, values[i]));
  }
  status = paimon_predicate_new(out, table, position, op, literals, count, err);

done:
  free(literals);
  return status;
}

static paimon_status join(paimon_predicate *joined, pm_node node, paimon_predicate *const *parts,
                          size_t count, paimon_error *err) {
  const pm_predicate **roots = PM_NEW(&joined->arena, const pm_predicate *, count);
  PM_ALLOCATED(roots);
  for (size_t i = 0; i < count; i++) {
    roots[i] = parts[i]->root;
    PM_TRY(pm_hold(&joined->parts, pm_retain(parts[i]), err));
  }
  return pm_predicate_join(&joined->root, &joined->arena, node, roots, count, err);
}

paimon_status paimon_predicate_and(paimon_predicate **out, paimon_predicate *const *parts,
                                   size_t count, paimon_error *err) {
  PM_TRY(pm_filter_new(out, err));
  return pm_release_if_failed(out, join(*out, PM_AND, parts, count, err));
}

paimon_status paimon_predicate_or(paimon_predicate **out, paimon_predicate *const *parts,
                                  size_t count, paimon_error *err) {
  PM_TRY(pm_filter_new(out, err));
  return pm_release_if_failed(out, join(*out, PM_OR, parts, count, err));
}

static paimon_status unite(paimon_predicate *united, const paimon_predicate *a,
                           const paimon_predicate *b, paimon_error *err) {
  const pm_predicate *roots[] = {NULL, NULL};
  PM_TRY(pm_predicate_copy(&roots[0], &united->arena, a->root, err));
  if (b != NULL) {
    PM_TRY(pm_predicate_copy(&roots[1], &united->arena, b->root, err));
  }
  return pm_predicate_join(&united->root, &united->arena, PM_OR, roots, b != NULL ? 2 : 1, err);
}

paimon_status pm_filter_unite(paimon_predicate **out, const paimon_predicate *a,
                              const paimon_predicate *b, paimon_error *err) {
  PM_TRY(pm_filter_new(out, err));
  return pm_release_if_failed(out, unite(*out, a, b, err));
}

void paimon_predicate_free(paimon_predicate *predicate) {
  pm_release(predicate);
}

paimon_status pm_filter_check(const pm_predicate *filter, const paimon_type *row,
                              paimon_error *err) {
  if (filter == NULL) {
    return PAIMON_OK;
  }
  if (filter->node == PM_LEAF &&
      (filter->leaf.column >= row->field_count ||
       row->fields[filter->leaf.column].type->layout != filter->leaf.layout)) {
    return pm_invalid(err, "the filter was made for a table with other columns");
  }
  for (size_t i = 0; filter->node != PM_LEAF && i < filter->child_count; i++) {
    PM_TRY(pm_filter_check(filter->children[i], row, err));
  }
  return PAIMON_OK;
}
