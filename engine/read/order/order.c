#include "engine/read/order/order.h"

#include "engine/data/text/calendar.h"
#include "engine/read/read_builder.h"
#include "paimonlite/sys/planner.h"
#include "paimonlite/sys/rows.h"

void paimon_type_text_range(paimon_int128 *start, paimon_int128 *end, const paimon_type *type) {
  if (type->kind == PAIMON_TIME) {
    *start = 0;
    *end = (pm_int128)PM_MILLIS_PER_DAY * (type->layout == PAIMON_LAYOUT_INT64 ? 1000000 : 1);
    return;
  }
  const pm_int128 day = pm_type_is_timestamp(type)
                            ? (pm_int128)PM_MILLIS_PER_DAY * 1000000 / pm_type_unit_nanos(type)
                            : 1;
  *start = PM_FIRST_PLAIN_DAY * day;
  *end = PM_END_OF_PLAIN_DAYS * day;
}

bool paimon_table_can_order(const paimon_table *table) {
  return table->view == PM_VIEW_ROWS;
}

static void order_clear(void *self) {
  pm_release(((pm_order *)self)->table);
}

static paimon_status order_new(pm_order **out, const paimon_read_builder *builder, size_t count,
                               paimon_error *err) {
  if (!paimon_table_can_order(builder->table)) {
    return pm_unsupported(err, "a system table cannot be read in order");
  }
  PM_ALLOCATED(*out = pm_object_new(sizeof **out + count * sizeof(pm_order_term), order_clear));
  (*out)->table = pm_retain(builder->table);
  (*out)->locators = builder->order != NULL ? builder->order->locators : (pm_range){0, INT64_MAX};
  return PAIMON_OK;
}

static paimon_status add_term(pm_order *order, const paimon_table *table, size_t column,
                              uint32_t flags, paimon_error *err) {
  const paimon_type *row = table->type;
  const bool is_locator = column == PAIMON_ROW_LOCATOR;
  if (!is_locator && (column >= row->field_count || pm_type_is_nested(row->fields[column].type))) {
    return pm_invalid(err, "the table has no scalar column at position %zu", column);
  }
  pm_order_term term = {.slot = is_locator ? column : table->slots[column],
                        .type = is_locator ? &pm_type_bigint : row->fields[column].type,
                        .descending = flags & PAIMON_ORDER_DESCENDING,
                        .as_text = flags & PAIMON_ORDER_AS_TEXT};
  const bool temporal = term.type->kind == PAIMON_DATE || term.type->kind == PAIMON_TIME ||
                        pm_type_is_timestamp(term.type);
  if (flags & ~(uint32_t)(PAIMON_ORDER_DESCENDING | (temporal ? PAIMON_ORDER_AS_TEXT : 0))) {
    return pm_invalid(err, "the flags %u do not apply to the column at position %zu", flags,
                      column);
  }
  if (term.as_text) {
    paimon_type_text_range(&term.plain_start, &term.plain_end, term.type);
  }
  /* A term cannot change the order if it repeats an earlier one or follows the unique locator. */
  bool matters = !pm_order_has_locator(order);
  for (size_t i = 0; i < order->count; i++) {
    matters = matters && order->terms[i].slot != term.slot;
  }
  if (matters) {
    order->terms[order->count++] = term;
  }
  return PAIMON_OK;
}

paimon_status paimon_read_builder_set_order(paimon_read_builder *builder, const size_t *columns,
                                            const uint32_t *flags, size_t count,
                                            paimon_error *err) {
  pm_order *order;
  PM_TRY(order_new(&order, builder, PM_MIN(count, builder->table->type->field_count + 2), err));
  paimon_status status = PAIMON_OK;
  for (size_t i = 0; i < count; i++) {
    PM_STEP(add_term(order, builder->table, columns[i], flags[i], err));
  }
  pm_release(builder->order);
  builder->order = pm_retain(order);

done:
  pm_release(order);
  return status;
}

paimon_status paimon_read_builder_set_locators(paimon_read_builder *builder, int64_t start,
                                               int64_t end, paimon_error *err) {
  const size_t count = builder->order != NULL ? builder->order->count : 0;
  pm_order *order;
  PM_TRY(order_new(&order, builder, count, err));
  for (; order->count < count; order->count++) {
    pm_order_term *term = &order->terms[order->count];
    *term = builder->order->terms[order->count];
    if (term->slot != PAIMON_ROW_LOCATOR) {
      term->type = pm_slot_type(builder->table->store, term->slot);
    }
  }
  order->locators = (pm_range){PM_MAX(start, 0), PM_MAX(end, 0)};
  pm_release(builder->order);
  builder->order = order;
  return PAIMON_OK;
}

void paimon_read_builder_expect_early_stop(paimon_read_builder *builder) {
  builder->may_stop_early = true;
}

void pm_order_add_slots(const pm_order *order, pm_read *read) {
  for (size_t i = 0; order != NULL && i < order->count; i++) {
    pm_read_add(read, order->terms[i].slot);
  }
  if (pm_order_bounds_locators(order)) {
    pm_read_add(read, PAIMON_ROW_LOCATOR);
  }
}

static bool is_plain(const pm_order_term *term, pm_value value) {
  return value.integer >= term->plain_start && value.integer < term->plain_end;
}

int pm_term_compare(const pm_order_term *term, pm_value a, pm_value b) {
  if (!term->as_text || a.null || b.null || (is_plain(term, a) && is_plain(term, b))) {
    return pm_value_compare(term->type->layout, &a, &b);
  }
  char left[PAIMON_SCALAR_TEXT_SIZE];
  char right[PAIMON_SCALAR_TEXT_SIZE];
  paimon_scalar_text(left, term->type, a.integer);
  paimon_scalar_text(right, term->type, b.integer);
  const int order = strcmp(left, right);
  return PM_ORDER(order, 0);
}

/* Makes each row's sort prefix (engine/merge/key_prefix.h) from the leading terms, as long as they
 * share a direction and do not sort as text. */
static void order_prefixes(pm_keyed *out, const paimon_vector *batch, uint32_t source,
                           const void *context) {
  static const size_t positions[] = {0, 1, 2, 3};
  const pm_order *order = context;
  size_t count = 0;
  while (count < PM_MIN(order->count, PM_COUNT(positions)) && !order->terms[count].as_text &&
         order->terms[count].descending == order->terms[0].descending) {
    count++;
  }
  pm_key_prefixes(out, batch, positions, count, source);
  for (size_t row = 0; count > 0 && order->terms[0].descending && row < batch->length; row++) {
    out[row] = (pm_keyed){~out[row].high, ~out[row].low, out[row].place};
  }
}

static int order_compare(const paimon_vector *a, size_t a_row, const paimon_vector *b, size_t b_row,
                         const void *order) {
  return pm_order_compare(order, a, a_row, b, b_row);
}

pm_merge_order pm_order_for_merge(const pm_order *order) {
  return (pm_merge_order){.prefixes = order_prefixes, .compare = order_compare, .context = order};
}

paimon_status pm_merged_batch(paimon_vector **out, bool *waits, pm_key_merge *merge, size_t width,
                              paimon_error *err) {
  pm_chunk chunk;
  *out = NULL;
  PM_TRY(pm_key_merge_next(&chunk, merge, err));
  if (waits != NULL) {
    *waits = chunk.waits;
  }
  if (chunk.at_end) {
    return PAIMON_OK;
  }
  PM_TRY(pm_batch_new(out, chunk.count == 0 ? 0 : width, chunk.count, err));
  return pm_release_if_failed(out,
                              pm_key_merge_fill(*out, merge, chunk.places, chunk.one_source, err));
}

/* Whether an edge is before (-1), among (0) or after (1) the rows that have its first `count`
 * values. */
static int side(const pm_order *order, const pm_edge *edge, size_t count) {
  return edge->known > count || count == order->count ? 0 : edge->is_end ? 1 : -1;
}

int pm_edge_compare(const pm_order *order, const pm_edge *a, const pm_edge *b) {
  const size_t count = PM_MIN(a->known, b->known);
  for (size_t i = 0; i < count; i++) {
    const int result = pm_term_compare(&order->terms[i], a->values[i], b->values[i]);
    if (result != 0) {
      return order->terms[i].descending ? -result : result;
    }
  }
  return side(order, a, count) - side(order, b, count);
}

int pm_edge_compare_row(const pm_order *order, const pm_edge *edge, const paimon_vector *batch,
                        size_t row) {
  for (size_t i = 0; i < edge->known; i++) {
    const int result =
        pm_term_compare(&order->terms[i], edge->values[i], pm_vector_get(batch->children[i], row));
    if (result != 0) {
      return order->terms[i].descending ? -result : result;
    }
  }
  return side(order, edge, edge->known);
}
