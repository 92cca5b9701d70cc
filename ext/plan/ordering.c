#include "ext/plan/ordering.h"

#include "ext/plan/sorting.h"
#include "paimonlite/paimon_order.h"
#include "paimonlite/sys/planner.h"

bool ordering_is_alike(const table *t, const paimon_type *type, bool is_last) {
  enum { INTEGER_DIGITS = 18 };
  switch (form_of(type, t->args.exact_decimals)) {
    case FORM_INTEGER:
    case FORM_EXACT_DECIMAL:
    case FORM_TEMPORAL:
    case FORM_BLOB:
    case FORM_STRING:
      return true;
    case FORM_WHOLE_DECIMAL:
      return is_last || paimon_type_precision(type) <= INTEGER_DIGITS;
    case FORM_DECIMAL:
      return is_last || paimon_type_precision(type) <= DIGITS_OF_A_DOUBLE;
    default: /* A NaN is shown as NULL, which SQLite puts first. JSON has no order in the engine. */
      return false;
  }
}

/* Whether an equality fixes the column to one value, so that the order can ignore it. Without a
 * LIMIT (`limited`), only a constant counts. Any other value may come from a join. Its join index
 * would be read without that equality, and ordering those rows would take a full sort. */
static bool is_fixed(const plan *p, const table *t, size_t position, bool limited) {
  bool fixed = false;
  for (const term *e = p->terms; e < p->terms + p->term_count; e++) {
    fixed |= (e->uses & TERM_PUSHED) && !(e->uses & TERM_LIST) && is_equality(e->op) &&
             (limited || (e->uses & TERM_CONSTANT)) && t->columns[e->column] == position;
  }
  return fixed;
}

/* Copies the ORDER BY into the plan, without terms that cannot affect the order. Returns false if
 * we cannot serve it. */
static bool take_terms(plan *p, const table *t, const sqlite3_index_info *info) {
  for (int i = 0; i < info->nOrderBy; i++) {
    const int column = info->aOrderBy[i].iColumn;
    const order_term next = {column < 0 ? (uint32_t)t->column_count : (uint32_t)column,
                             info->aOrderBy[i].desc};
    bool decides = true;
    for (size_t earlier = 0; earlier < p->order_count; earlier++) {
      decides &= p->order[earlier].column != next.column;
    }
    if (column >= (int)t->column_count || (decides && p->order_count == MOST_ORDER_TERMS)) {
      return false;
    }
    if (decides) {
      p->order[p->order_count++] = next;
    }
    if (column < 0) {
      return !plan_names_version(p); /* The rowids of t(3) are inverted, so they run backwards. */
    }
  }
  return true;
}

/* Whether the files are already in this order. Apart from partition columns and columns fixed by an
 * equality, the terms must be a prefix of the files' sort key, all in one direction. */
static bool follows_files(const plan *p, const table *t, bool limited) {
  const size_t *key;
  const size_t key_count = paimon_table_key(t->declared, PAIMON_SORT_KEY, &key);
  const order_term *first = NULL;
  for (size_t i = 0, k = 0; i < p->order_count; i++) {
    const order_term *next = &p->order[i];
    if (next->column < t->column_count) {
      const size_t position = t->columns[next->column];
      const paimon_type *type = table_column_type(t, next->column);
      if (!ordering_is_alike(t, type, i + 1 == p->order_count) ||
          (table_column_form(t, next->column) == FORM_STRING && !is_utf8(t->connection->db))) {
        return false;
      }
      if (table_key_has(t, PAIMON_PARTITION_KEY, position) ||
          (table_key_has(t, PAIMON_SORT_KEY, position) && is_fixed(p, t, position, limited))) {
        continue;
      }
      while (k < key_count && is_fixed(p, t, key[k], limited)) {
        k++;
      }
      if (k == key_count || key[k++] != position) {
        return false;
      }
    }
    if (first == NULL) {
      first = next;
    }
    if (next->descending != first->descending) {
      return false;
    }
  }
  return true;
}

static paimon_status plan_passes(bool *one_pass, paimon_read_builder *builder,
                                 const pushdown *request, paimon_error *err) {
  size_t used[63];
  size_t count = 0;
  for (size_t c = 0; c < request->table->column_count && c < COUNT(used); c++) {
    if (request->plan->columns_used >> c & 1) {
      used[count++] = request->positions[c];
    }
  }
  paimon_scan *planned;
  TRY(ordering_apply(builder, request, err));
  TRY(paimon_read_builder_set_projection(builder, used, count, err));
  TRY(paimon_scan_plan(&planned, builder, err));
  const paimon_status status = paimon_scan_orders_in_one_pass(one_pass, planned, builder, err);
  paimon_scan_free(planned);
  return status;
}

/* Whether the order can be had by reading each file once, going by the manifests of the latest
 * snapshot. An error counts as no; the query will report it when it runs. */
static bool takes_one_pass(const plan *p, const table *t, sqlite3_value **constants) {
  paimon_error ignored;
  paimon_table *latest = NULL;
  paimon_read_builder *builder = NULL;
  size_t *positions = calloc(t->column_count, sizeof *positions);
  bool one_pass = false;
  if (positions != NULL && table_open(&latest, t, (opening){0}, &ignored) == PAIMON_OK &&
      table_map_columns(positions, t, latest, false, &ignored) == PAIMON_OK) {
    const pushdown request = {t, latest, positions, p, constants, TERM_CONSTANT, false};
    if (pushdown_builder(&builder, NULL, &request, &ignored) != PAIMON_OK ||
        plan_passes(&one_pass, builder, &request, &ignored) != PAIMON_OK) {
      one_pass = false;
    }
  }
  paimon_read_builder_free(builder);
  paimon_table_free(latest);
  free(positions);
  return one_pass;
}

/* Whether reading all rows in order is cheaper than letting SQLite sort them. If a parameter picks
 * the partitions, checking would mean reading every partition's manifests. We then guess yes if a
 * partition column starts the order or is fixed by an equality, and the rowid does not end it. */
static bool beats_sorting(const plan *p, const table *t, sqlite3_value **constants) {
  bool chosen_later = false;
  bool apart = p->order[0].column < t->column_count &&
               table_key_has(t, PAIMON_PARTITION_KEY, t->columns[p->order[0].column]);
  for (const term *e = p->terms; e < p->terms + p->term_count; e++) {
    if ((e->uses & TERM_PUSHED) && !(e->uses & TERM_CONSTANT) &&
        table_key_has(t, PAIMON_PARTITION_KEY, t->columns[e->column])) {
      chosen_later = true;
      apart |= is_equality(e->op) && !(e->uses & TERM_LIST);
    }
  }
  return chosen_later ? apart && p->order[p->order_count - 1].column < t->column_count
                      : takes_one_pass(p, t, constants);
}

void ordering_choose(plan *p, const table *t, sqlite3_index_info *info, sqlite3_value **constants) {
  const bool limited = plan_has_limit(info);
  info->orderByConsumed =
      info->nOrderBy > 0 && paimon_table_can_order(t->declared) && take_terms(p, t, info) &&
      ((follows_files(p, t, limited) && (limited || beats_sorting(p, t, constants))) ||
       sorting_choose(p, t, info, constants));
  if (!info->orderByConsumed) {
    p->order_count = 0;
  }
}

static paimon_status apply_order(paimon_read_builder *builder, const pushdown *request,
                                 paimon_error *err) {
  const plan *p = request->plan;
  const table *t = request->table;
  size_t positions[MOST_ORDER_TERMS];
  uint32_t flags[MOST_ORDER_TERMS];
  for (size_t i = 0; i < p->order_count; i++) {
    const size_t column = p->order[i].column;
    positions[i] = column < t->column_count ? request->positions[column] : PAIMON_ROW_LOCATOR;
    flags[i] = p->order[i].descending ? PAIMON_ORDER_DESCENDING : 0;
    if (column == t->column_count) {
      continue;
    }
    /* The plan relies on this column's type, which may differ if the table was created again. */
    const paimon_type *type =
        positions[i] == ABSENT
            ? NULL
            : paimon_type_field_type(paimon_table_type(request->opened), positions[i]);
    if (type == NULL || form_of(type, t->args.exact_decimals) != table_column_form(t, column) ||
        !ordering_is_alike(t, type, i + 1 == p->order_count)) {
      return table_refuse_changed(t, table_column_name(t, column), err);
    }
    /* A stored TIME may lie outside 00:00 to 24:00, and the collation sorts those by their text. */
    if (paimon_type_kind(type) == PAIMON_TIME) {
      flags[i] |= PAIMON_ORDER_AS_TEXT;
    }
  }
  /* Without a LIMIT, ordering_choose avoids orders that need a sort. So if the engine does sort,
   * probably only the first rows are wanted. */
  paimon_read_builder_expect_early_stop(builder);
  return paimon_read_builder_set_order(builder, positions, flags, p->order_count, err);
}

paimon_status ordering_apply(paimon_read_builder *builder, const pushdown *request,
                             paimon_error *err) {
  const plan *p = request->plan;
  const uint16_t required = TERM_ROWID | request->required;
  rowid_range rowids = {0, INT64_MAX};
  for (size_t i = 0; i < p->term_count; i++) {
    if ((p->terms[i].uses & required) == required && request->values[i] != NULL) {
      TRY(comparison_narrow_rowids(&rowids, request->table->connection->db, p->terms[i].op,
                                   request->values[i], err));
    }
  }
  if (rowids.start > 0 || rowids.end < INT64_MAX) {
    TRY(paimon_read_builder_set_locators(builder, rowids.start, rowids.end, err));
  }
  return p->order_count > 0 && !p->sorts ? apply_order(builder, request, err) : PAIMON_OK;
}
