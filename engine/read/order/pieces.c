#include "engine/read/order/pieces.h"

#include "engine/format/registry.h"
#include "engine/meta/binary_row.h"
#include "engine/read/lookup/probe.h"
#include "engine/read/read_builder.h"
#include "engine/scan/incremental.h"
#include "engine/scan/statistics.h"
#include "paimonlite/sys/planner.h"

typedef struct planner {
  pm_arena *arena;
  const pm_order *order;
  const pm_read *read;
  pm_buffer pieces;

  /* How the current store's files relate to the order. */
  const pm_store *store;
  pm_piece_way way;
  size_t lead;
  size_t constant_terms; /* The first this many terms are constant within a section. */
  /* Matches the dates in key columns whose text does not sort in time order, such as those before
   * the year 0. A file that may have one must be sorted. NULL if no term sorts as text. */
  const pm_predicate *odd_years;
} planner;

/* The only value that the filter allows in a column, or NULL if there may be several. */
static const pm_value *fixed_value(const planner *p, size_t slot) {
  const size_t position = pm_read_position(p->read, slot);
  return position == PM_ABSENT ? NULL : pm_fixed_value(p->read->filter, position);
}

static bool is_constant(const planner *p, size_t slot) {
  return pm_columns_position(&p->store->schema->partition, slot) != PM_ABSENT ||
         fixed_value(p, slot) != NULL;
}

static paimon_status add_odd_years(planner *p, const pm_order_term *term, paimon_error *err) {
  const pm_interval outside[] = {
      {{.integer = PM_INT128_MIN}, {.integer = term->plain_start - 1}, false},
      {{.integer = term->plain_end}, {.integer = PM_INT128_MAX}, false}};
  const pm_leaf leaf = {term->slot, term->type->layout, outside, 2, false, false, NULL};
  const pm_predicate *parts[] = {NULL, p->odd_years};
  PM_TRY(pm_predicate_leaf(&parts[0], p->arena, &leaf, err));
  return pm_predicate_join(&p->odd_years, p->arena, PM_OR, parts, p->odd_years != NULL ? 2 : 1,
                           err);
}

/* Works out whether the wanted order is that of the store's files, or its reverse. It pairs the
 * sort terms with the key's columns in turn, skipping terms and columns that are constant. */
static paimon_status relate(planner *p, const pm_store *store, paimon_error *err) {
  const pm_columns *key = &store->schema->key;
  const size_t sorted = store->settings.unsorted_files || pm_is_incremental(store) ? 0 : key->count;
  p->store = store;
  p->way = PM_FORWARD;
  p->lead = PM_ABSENT;
  p->constant_terms = 0;
  p->odd_years = NULL;
  for (size_t i = 0, k = 0; i < p->order->count && p->way != PM_NEEDS_SORT; i++) {
    const pm_order_term *term = &p->order->terms[i];
    if (is_constant(p, term->slot)) {
      if (p->constant_terms == i) {
        p->constant_terms++;
      }
      continue;
    }
    while (k < sorted && fixed_value(p, key->items[k]) != NULL) {
      k++;
    }
    const bool in_key = k < sorted && key->items[k] == term->slot;
    const pm_piece_way way = term->descending ? PM_BACKWARD : PM_FORWARD;
    const bool follows =
        (in_key || term->slot == PAIMON_ROW_LOCATOR) && (p->constant_terms == i || way == p->way);
    p->way = follows ? way : PM_NEEDS_SORT;
    if (in_key) {
      p->lead = PM_MIN(p->lead, i);
      k++;
    }
    if (in_key && term->as_text) {
      PM_TRY(add_odd_years(p, term, err));
    }
  }
  return PAIMON_OK;
}

static paimon_status choose_way(pm_ordered_piece *piece, const planner *p, paimon_error *err) {
  const pm_section *section = piece->section;
  const bool can_reverse = section->mode == PM_SECTION_FILE || section->mode == PM_SECTION_MERGE;
  bool needs_sort = p->constant_terms < p->order->count &&
                    (section->mode == PM_SECTION_DIFF || (p->way == PM_BACKWARD && !can_reverse));
  for (size_t i = 0; p->odd_years != NULL && !needs_sort && i < section->files.count; i++) {
    const pm_entry *entry = section->files.files[i].entry;
    PM_TRY(pm_file_may_match(&needs_sort, p->store, entry, p->odd_years, err));
  }
  piece->way = needs_sort ? PM_NEEDS_SORT : p->way;
  piece->lead = piece->way == PM_NEEDS_SORT ? PM_ABSENT : p->lead;
  return PAIMON_OK;
}

/* Gives column `k` of a file's first or last key. Returns false if it does not bound the rows that
 * pass the filter, as when the filter fixes an earlier key column to another value. */
static bool key_bound(pm_value *out, const planner *p, const pm_data_file *file, bool last,
                      size_t k) {
  const pm_schema *schema = p->store->schema;
  const pm_format *format = pm_format_of_file(file->name);
  for (size_t i = 0; i <= k; i++) {
    const paimon_type *type = schema->key_row->fields[i].type;
    const pm_value *fixed = fixed_value(p, schema->key.items[i]);
    if (!pm_row_get(out, last ? file->max_key : file->min_key, i, type) ||
        (fixed != NULL && pm_value_compare(type->layout, fixed, out) != 0)) {
      return false;
    }
    const pm_leaf point = {0,     type->layout, &(pm_interval){*out, *out, false}, 1, false,
                           false, NULL};
    if (!out->null && !pm_format_keeps_values(format, &point, type)) {
      return false;
    }
  }
  return true;
}

/* Gives one term's value at the start or end of a file's rows. Returns false if it is unknown. */
static bool term_bound(pm_value *out, const planner *p, const pm_ordered_piece *piece,
                       const pm_entry *entry, const pm_order_term *term, bool is_end) {
  const pm_schema *schema = p->store->schema;
  const bool last = is_end != term->descending;
  const size_t in_partition = pm_columns_position(&schema->partition, term->slot);
  const pm_value *fixed = fixed_value(p, term->slot);
  if (in_partition != PM_ABSENT) {
    return pm_row_get(out, entry->partition, in_partition, term->type);
  }
  if (fixed != NULL) {
    *out = *fixed;
    return true;
  }
  if (term->slot == PAIMON_ROW_LOCATOR) {
    *out = (pm_value){.integer = last ? piece->locators.end - 1 : piece->locators.start};
    return true;
  }
  return key_bound(out, p, &entry->file, last, pm_columns_position(&schema->key, term->slot));
}

/* Moves an edge of the piece outwards, so that it includes the rows of one more file. */
static paimon_status widen(pm_edge *edge, const planner *p, const pm_ordered_piece *piece,
                           const pm_entry *entry, paimon_error *err) {
  const size_t most = piece->way == PM_NEEDS_SORT ? p->constant_terms : p->order->count;
  pm_value *values = PM_NEW(p->arena, pm_value, most);
  PM_ALLOCATED(values);
  pm_edge own = {values, 0, edge->is_end};
  while (own.known < most &&
         term_bound(&values[own.known], p, piece, entry, &p->order->terms[own.known], own.is_end)) {
    own.known++;
  }
  if (edge->values == NULL || (pm_edge_compare(p->order, &own, edge) > 0) == own.is_end) {
    *edge = own;
  }
  return PAIMON_OK;
}

static pm_range wanted_locators(const planner *p, const pm_live_file *file) {
  const int64_t first = pm_locator(file, 0);
  const int64_t last = pm_locator(file, pm_locator_position(INT64_MAX));
  return (pm_range){PM_MAX(first, p->order->locators.start),
                    PM_MIN(last, p->order->locators.end - 1) + 1};
}

static paimon_status add_section(planner *p, size_t split, const pm_section *section,
                                 paimon_error *err) {
  const bool by_file = pm_order_has_locator(p->order);
  pm_ordered_piece whole = {.order = p->order,
                            .split = split,
                            .store = p->store,
                            .section = section,
                            .locators = p->order->locators,
                            .end.is_end = true};
  PM_TRY(choose_way(&whole, p, err));
  for (size_t i = 0; i < section->files.count; i++) {
    const pm_live_file *file = &section->files.files[i];
    pm_ordered_piece own = whole;
    pm_ordered_piece *piece = by_file ? &own : &whole;
    own.locators = wanted_locators(p, file);
    if (own.locators.start >= own.locators.end) {
      continue;
    }
    PM_TRY(widen(&piece->start, p, piece, file->entry, err));
    PM_TRY(widen(&piece->end, p, piece, file->entry, err));
    if (by_file) {
      pm_buffer_append(&p->pieces, &own, sizeof own);
    }
  }
  if (whole.start.values != NULL) {
    pm_buffer_append(&p->pieces, &whole, sizeof whole);
  }
  return pm_buffer_check(&p->pieces, err);
}

static int by_start(const void *left, const void *right) {
  const pm_ordered_piece *a = left;
  const pm_ordered_piece *b = right;
  const int order = pm_edge_compare(a->order, &a->start, &b->start);
  return order != 0 ? order : PM_ORDER(a->number, b->number);
}

static paimon_status plan(pm_pieces *out, planner *p, const paimon_split *const *splits,
                          size_t count, paimon_error *err) {
  for (size_t i = 0; i < count; i++) {
    if (splits[i]->store != p->store) {
      PM_TRY(relate(p, splits[i]->store, err));
    }
    for (size_t s = 0; s < splits[i]->section_count; s++) {
      PM_TRY(add_section(p, i, &splits[i]->sections[s], err));
    }
  }
  PM_ALLOCATED(out->items = pm_arena_copy(p->arena, p->pieces.data, p->pieces.size));
  for (; out->count < PM_ITEM_COUNT(p->pieces, pm_ordered_piece); out->count++) {
    out->items[out->count].number = out->count;
  }
  qsort(out->items, out->count, sizeof *out->items, by_start);
  return PAIMON_OK;
}

paimon_status pm_pieces_plan(pm_pieces *out, pm_arena *arena, const pm_order *order,
                             const pm_read *read, const paimon_split *const *splits, size_t count,
                             paimon_error *err) {
  planner p = {.arena = arena, .order = order, .read = read};
  *out = (pm_pieces){0};
  const paimon_status status = plan(out, &p, splits, count, err);
  pm_buffer_release(&p.pieces);
  return status;
}

size_t pm_pieces_overlapping(pm_pieces pieces) {
  const pm_order *order = pieces.items->order;
  const pm_edge *reach = &pieces.items->end;
  size_t count = 1;
  for (; count < pieces.count && pm_edge_compare(order, &pieces.items[count].start, reach) < 0;
       count++) {
    const pm_edge *end = &pieces.items[count].end;
    reach = pm_edge_compare(order, end, reach) > 0 ? end : reach;
  }
  return count;
}

size_t pm_most_open_runs(const paimon_context *context, size_t column_count) {
  /* An open run holds a page, a dictionary and a batch for each column. MOST leaves the process
   * enough file descriptors for other work. */
  enum { COLUMN_BYTES = 256 << 10, FEWEST = 4, MOST = 256 };
  const size_t fitting = (size_t)context->memory / COLUMN_BYTES / PM_MAX(column_count, (size_t)1);
  return PM_MIN(PM_MAX(fitting, (size_t)FEWEST), (size_t)MOST);
}

/* Whether the pieces can be merged without sorting any and without reopening files. `open` is
 * scratch space for `most_runs` pieces. */
static bool needs_one_pass(pm_pieces pieces, const pm_ordered_piece **open, size_t most_runs) {
  size_t open_count = 0;
  for (const pm_ordered_piece *piece = pieces.items; piece < pieces.items + pieces.count; piece++) {
    size_t runs = piece->section->run_count;
    size_t kept = 0;
    for (size_t i = 0; i < open_count; i++) {
      if (pm_edge_compare(piece->order, &piece->start, &open[i]->end) < 0) {
        runs += open[i]->section->run_count;
        open[kept++] = open[i];
      }
    }
    if (piece->way == PM_NEEDS_SORT || (kept > 0 && runs > most_runs) ||
        (pm_order_has_locator(piece->order) && piece->section->mode != PM_SECTION_FILE)) {
      return false;
    }
    open[kept] = piece;
    open_count = kept + 1;
  }
  return true;
}

static paimon_status check_one_pass(bool *out, pm_arena *arena, const paimon_scan *scan,
                                    const paimon_read_builder *builder, paimon_error *err) {
  const pm_store *store = builder->table->store;
  pm_read read;
  PM_TRY(pm_read_init(&read, arena, store, NULL, err));
  for (size_t column = 0; column < store->schema->row->field_count; column++) {
    pm_read_add(&read, column);
  }
  PM_TRY(pm_builder_filter(&read.filter, arena, builder, err));
  const paimon_split *const *splits;
  const size_t count = paimon_scan_splits(scan, &splits);
  pm_pieces pieces;
  PM_TRY(pm_pieces_plan(&pieces, arena, builder->order, &read, splits, count, err));
  const size_t most_runs =
      pm_most_open_runs(store->context, paimon_read_builder_read_type(builder)->field_count);
  const pm_ordered_piece **open = PM_NEW(arena, const pm_ordered_piece *, most_runs);
  PM_ALLOCATED(open);
  *out = needs_one_pass(pieces, open, most_runs);
  return PAIMON_OK;
}

paimon_status paimon_scan_orders_in_one_pass(bool *out, const paimon_scan *scan,
                                             const paimon_read_builder *builder,
                                             paimon_error *err) {
  pm_arena arena = {0};
  *out = true;
  if (builder->order == NULL) {
    return PAIMON_OK;
  }
  const paimon_status status = check_one_pass(out, &arena, scan, builder, err);
  pm_arena_release(&arena);
  return status;
}
