#include "engine/read/filter.h"

static void predicate_clear(void *self) {
  paimon_predicate *predicate = self;
  pm_held_release(&predicate->parts);
  pm_arena_release(&predicate->arena);
}

static paimon_status hand_over(paimon_predicate **out, paimon_status status) {
  if (status != PAIMON_OK) {
    pm_release(*out);
    *out = NULL;
  }
  return status;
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

/* Moves a number to its neighbour above or below; false if it has none. */
static bool step(pm_value *value, paimon_layout layout, int direction) {
  if (!pm_layout_is_real(layout)) {
    return !__builtin_add_overflow(value->integer, direction, &value->integer);
  }
  const double was = value->real;
  value->real = nextafter(was, direction * INFINITY);
  return value->real != was;
}

typedef struct set {
  paimon_layout layout;
  pm_interval *intervals;
  size_t count;
} set;

static void add_below(set *s, pm_value value, bool included) {
  pm_interval *interval = &s->intervals[s->count];
  *interval = everything(s->layout);
  interval->high = value;
  interval->high_open = !included && s->layout == PAIMON_LAYOUT_BYTES;
  s->count += included || interval->high_open || step(&interval->high, s->layout, -1);
}

static paimon_status add_above(set *s, pm_arena *arena, pm_value value, bool included,
                               paimon_error *err) {
  pm_interval *interval = &s->intervals[s->count];
  *interval = everything(s->layout);
  interval->low = value;
  if (!included && s->layout == PAIMON_LAYOUT_BYTES) {
    /* The next string has a NUL at its end, as the copy has. */
    PM_ALLOCATED(interval->low.bytes.data =
                     pm_arena_copy(arena, value.bytes.data, value.bytes.size));
    interval->low.bytes.size++;
    included = true;
  }
  s->count += included || step(&interval->low, s->layout, 1);
  return PAIMON_OK;
}

static paimon_status add_prefix(set *s, pm_arena *arena, pm_slice prefix, paimon_error *err) {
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

static paimon_status add_comparison(set *s, pm_arena *arena, paimon_operator op, pm_value value,
                                    paimon_error *err) {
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
  set s = {leaf.layout, PM_NEW(&predicate->arena, pm_interval, count + 1), 0};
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
  PM_ALLOCATED(*out = pm_object_new(sizeof **out, predicate_clear));
  const pm_leaf leaf = {.column = column, .layout = row->fields[column].type->layout};
  return hand_over(out, make_leaf(*out, leaf, op, literals, count, err));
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
  PM_ALLOCATED(*out = pm_object_new(sizeof **out, predicate_clear));
  return hand_over(out, join(*out, PM_AND, parts, count, err));
}

paimon_status paimon_predicate_or(paimon_predicate **out, paimon_predicate *const *parts,
                                  size_t count, paimon_error *err) {
  PM_ALLOCATED(*out = pm_object_new(sizeof **out, predicate_clear));
  return hand_over(out, join(*out, PM_OR, parts, count, err));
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
