/* Finds the rows of a join index that may match one row of the join's outer loop. */
#include <math.h>

#include "ext/join/join_table.h"

/* SQLite may compare a real with a TEXT column by converting it to text, which can round it. This
 * sets `*out` if that text has the same hash as the real. */
static paimon_status text_hashes_alike(bool *out, join_hasher *hasher, sqlite3_value *real,
                                       paimon_error *err) {
  const cell number = cell_of_value(real);
  sqlite3_value *copy = sqlite3_value_dup(real);
  cell text = {.type = SQLITE_TEXT, .bytes = copy == NULL ? NULL : sqlite3_value_text(copy)};
  uint64_t keys[2] = {0};
  paimon_status status =
      text.bytes == NULL ? no_memory(err) : join_key(&keys[0], hasher, &number, 0, err);
  if (status == PAIMON_OK) {
    text.size = strlen(text.bytes);
    status = join_key(&keys[1], hasher, &text, 0, err);
  }
  *out = keys[0] == keys[1];
  sqlite3_value_free(copy);
  return status;
}

/* Whether a join on a decimal that is shown as text must try every row for this outer number.
 * '9007199254740993.00' hashes as that integer, but SQLite may round it to match another double. */
static bool may_match_by_rounding(const pushdown *request, const term *t, const cell *value) {
  const table *joined = request->table;
  const bool has_only_integers = table_column_form(joined, t->column) == FORM_EXACT_DECIMAL &&
                                 paimon_type_scale(table_column_type(joined, t->column)) == 0;
  return !has_only_integers && (value->type == SQLITE_INTEGER || value->type == SQLITE_FLOAT) &&
         fabs(cell_to_double(value)) >= SPARSE_DOUBLES;
}

static paimon_status hash_outer_row(join_probe *probe, join_hasher *hasher, const pushdown *request,
                                    paimon_error *err) {
  for (size_t i = 0; i < request->plan->term_count; i++) {
    const term *t = &request->plan->terms[i];
    if (!is_key(probe->index, request->plan, i)) {
      continue;
    }
    const cell value = cell_of_value(request->values[i]);
    ALLOCATED(value.bytes);
    probe->at_end |= value.type == SQLITE_NULL && t->op == SQLITE_INDEX_CONSTRAINT_EQ;
    uint64_t key;
    TRY(join_key(&key, hasher, &value, t->uses, err));
    probe->hash = add_key(probe->index, probe->hash, key);
    if (value.type == SQLITE_FLOAT &&
        !form_is_number(table_column_form(request->table, t->column))) {
      bool alike;
      TRY(text_hashes_alike(&alike, hasher, request->values[i], err));
      probe->everything |= !alike;
    }
    probe->everything |= (t->uses & TERM_DECIMALS) && may_match_by_rounding(request, t, &value);
  }
  return PAIMON_OK;
}

/* The rows of a chain are scattered in memory, so the next one is fetched into the CPU cache while
 * SQLite works on the current one. */
static void prefetch_next(const join_probe *probe) {
  if (probe->next != 0 && probe->next != probe->row + 2) {
    __builtin_prefetch(&probe->index->links[probe->next - 1]);
    join_rows_prefetch(probe->index->rows, probe->next - 1);
  }
}

paimon_status join_probe_start(join_probe *probe, const join_index *index, const pushdown *request,
                               paimon_error *err) {
  if (probe->index != index) {
    join_probe_close(probe);
  }
  probe->index = index;
  probe->hash = 0;
  probe->next = 0;
  probe->everything = probe->at_end = false;
  join_hasher hasher = {request->table->connection->db, NULL};
  const paimon_status status = hash_outer_row(probe, &hasher, request, err);
  sqlite3_finalize(hasher.to_number);
  if (status != PAIMON_OK || probe->at_end) {
    return status;
  }
  if (index->spill != NULL) {
    TRY(spill_cursor_seek(&probe->spilled, index->spill, probe->everything ? NULL : &probe->hash,
                          err));
  } else if (probe->everything) {
    probe->next = index->row_count > 0;
  } else if (head_of(index, probe->hash) < index->head_count) {
    probe->next = index->heads[head_of(index, probe->hash)];
    prefetch_next(probe);
  }
  return join_probe_next(probe, err);
}

paimon_status join_probe_next(join_probe *probe, paimon_error *err) {
  const join_index *index = probe->index;
  bool found = false;
  if (index->spill != NULL) {
    TRY(spill_cursor_next(&found, &probe->spilled, index->spill, err));
    probe->row = probe->spilled.row;
  }
  while (!found && probe->next != 0) {
    probe->row = probe->next - 1;
    if (probe->everything) {
      probe->next = probe->next < index->row_count ? probe->next + 1 : 0;
      found = true;
    } else {
      const uint32_t link = index->links[probe->row];
      probe->next = link & index->row_mask;
      found = (link & ~index->row_mask) == tag_of(index, probe->hash);
      prefetch_next(probe);
    }
  }
  probe->at_end = !found;
  return PAIMON_OK;
}

paimon_status join_probe_read(cell *out, join_probe *probe, size_t column, paimon_error *err) {
  if (has_column(probe->index, column)) {
    *out = probe->spilled.cells[probe->index->projection->places[column]];
    return PAIMON_OK;
  }
  const join_index *extension = probe->index->extension;
  spill_cursor *cursor = &probe->spilled_extension;
  TRY(spill_cursor_seek(cursor, extension->spill, &(uint64_t){probe->row}, err));
  bool found;
  do {
    TRY(spill_cursor_next(&found, cursor, extension->spill, err));
  } while (found && cursor->row != probe->row);
  *out = cursor->cells[extension->projection->places[column]];
  return found ? PAIMON_OK : fail(err, PAIMON_IO, "a join's temporary file has lost a row");
}

void join_probe_close(join_probe *probe) {
  spill_cursor_close(&probe->spilled_extension);
  spill_cursor_close(&probe->spilled);
  *probe = (join_probe){0};
}
