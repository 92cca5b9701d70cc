#include "ext/join/join_index.h"

#include <math.h>

#include "ext/join/join_hash.h"
#include "ext/join/join_rows.h"

enum {
  ROW_OVERHEAD = 12,     /* A row's link, and its share of the heads. */
  MOST_KEYS_PER_ROW = 4, /* In the range of a key that chooses its head directly. */
  MOST_CANDIDATES = 8,   /* For one value of that key, if it leaves other terms to SQLite. */
  STRIDE = 1024,         /* Rows are hashed so many at a time. */
};

struct join_index {
  const projection *projection;
  size_t width; /* It has so many of the projection's columns. */
  size_t row_count;
  join_rows *rows;
  /* Chains of rows in their order. A row is its number plus one; 0 ends a chain. The bits of a link
   * outside `row_mask` are from the hash of the row that it leaves. */
  uint32_t *heads;
  uint32_t *links;
  uint32_t row_mask;
  size_t head_count;
  /* One integer key whose values lie close needs no hash: each from `lowest` on has its head. Outer
   * rows that come in order then read memory in order. */
  bool direct;
  size_t direct_term;
  uint64_t lowest;
  join_spill *spill; /* If not NULL, it has all the rows. */
  /* More columns of the same rows. It has no chains, and on disk a row's hash is its number. */
  join_index *extension;
};

typedef struct building {
  join_index *index;
  const pushdown *request;
  const projection *projection;
  join_hasher hasher;
  column_values *values;
  cell_room room;
  int64_t memory;
  const join_index *extended; /* NULL unless an extension is being built. */
} building;

void join_index_free(join_index *index) {
  if (index != NULL) {
    join_index_free(index->extension);
    join_rows_free(index->rows);
    join_spill_free(index->spill);
    free(index->heads);
    free(index->links);
    free(index);
  }
}

static bool has_column(const join_index *part, size_t column) {
  return part != NULL && part->projection->places[column] < part->width;
}

join_place join_index_place(const join_index *index, size_t column) {
  const join_index *part = has_column(index, column) ? index : index->extension;
  return !has_column(part, column) ? JOIN_NOWHERE
         : part->spill != NULL     ? JOIN_ON_DISK
                                   : JOIN_IN_MEMORY;
}

void join_index_bind(column_values *values, const join_index *index) {
  for (const join_index *part = index; part != NULL; part = part->extension) {
    if (part->spill == NULL) {
      join_rows_bind(values, part->rows);
    }
  }
}

/* Whether every row has a value of this form that view_integers can read. */
static bool is_plain(const column_values *column, form shown) {
  return column->view.length > 0 && column->shown == shown && column->view.validity == NULL &&
         column->view.layout <= PAIMON_LAYOUT_INT64;
}

static size_t stride_at(size_t start, size_t count) {
  return count - start < STRIDE ? count - start : STRIDE;
}

static paimon_status column_keys(uint64_t *keys, building *b, const term *t, size_t start,
                                 size_t count, paimon_error *err) {
  const column_values *column = &b->values[t->column];
  if (is_plain(column, FORM_INTEGER) || is_plain(column, FORM_DECIMAL)) {
    view_integers((int64_t *)keys, &column->view, start, count);
    if (column->shown == FORM_DECIMAL) {
      join_keys_of_decimals(keys, count, paimon_type_scale(column->type));
    }
    return PAIMON_OK;
  }
  for (size_t i = 0; i < count; i++) {
    cell value;
    TRY(cell_read(&value, column, start + i, &b->room, err));
    TRY(join_key(&keys[i], &b->hasher, &value, t->uses, err));
  }
  return PAIMON_OK;
}

static bool is_key(const join_index *index, const plan *p, size_t i) {
  return index->direct ? i == index->direct_term : p->terms[i].uses & TERM_JOINS;
}

static uint64_t add_key(const join_index *index, uint64_t hash, uint64_t key) {
  return index->direct ? key - index->lowest : join_hash_mix(hash, key);
}

/* Of at most STRIDE of the bound rows. */
static paimon_status hash_rows(uint64_t *hashes, building *b, size_t start, size_t count,
                               paimon_error *err) {
  const plan *p = b->request->plan;
  const join_index index = *b->index; /* No store to `hashes` can change a copy. */
  if (connection_interrupted(b->request->table->connection)) {
    return fail(err, PAIMON_INTERRUPTED, "interrupted");
  }
  if (b->extended != NULL) {
    for (size_t i = 0; i < count; i++) {
      hashes[i] = index.row_count + start + i;
    }
    return PAIMON_OK;
  }
  memset(hashes, 0, count * sizeof *hashes);
  for (const term *t = p->terms; t < p->terms + p->term_count; t++) {
    uint64_t keys[STRIDE];
    if (is_key(&index, p, (size_t)(t - p->terms))) {
      TRY(column_keys(keys, b, t, start, count, err));
      for (size_t i = 0; i < count; i++) {
        hashes[i] = add_key(&index, hashes[i], keys[i]);
      }
    }
  }
  return PAIMON_OK;
}

static paimon_status spill_bound_rows(building *b, size_t count, paimon_error *err) {
  for (size_t start = 0; start < count; start += STRIDE) {
    uint64_t hashes[STRIDE];
    TRY(hash_rows(hashes, b, start, stride_at(start, count), err));
    TRY(join_spill_add(b->index->spill, b->values, hashes, start, stride_at(start, count), err));
  }
  b->index->row_count += count;
  return PAIMON_OK;
}

static paimon_status start_spilling(building *b, paimon_error *err) {
  join_index *index = b->index;
  b->request->table->connection->stats.spilled_indexes +=
      b->extended == NULL || b->extended->spill == NULL;
  TRY(join_spill_new(&index->spill, b->projection, err));
  join_rows_bind(b->values, index->rows);
  TRY(spill_bound_rows(b, join_rows_count(index->rows), err));
  join_rows_free(index->rows);
  index->rows = NULL;
  return PAIMON_OK;
}

static size_t count_join_terms(size_t *last, const plan *p) {
  size_t count = 0;
  for (size_t i = 0; i < p->term_count; i++) {
    if (p->terms[i].uses & TERM_JOINS) {
      *last = i;
      count++;
    }
  }
  return count;
}

static void consider_direct(building *b, size_t chosen) {
  const column_values *column = &b->values[b->request->plan->terms[chosen].column];
  const paimon_view *key = &column->view;
  if (!is_plain(column, FORM_INTEGER)) {
    return;
  }
  int64_t low = INT64_MAX;
  int64_t high = INT64_MIN;
  for (size_t start = 0; start < key->length; start += STRIDE) {
    int64_t values[STRIDE];
    const size_t count = stride_at(start, key->length);
    view_integers(values, key, start, count);
    for (size_t i = 0; i < count; i++) {
      low = values[i] < low ? values[i] : low;
      high = values[i] > high ? values[i] : high;
    }
  }
  join_index *index = b->index;
  const uint64_t range = (uint64_t)high - (uint64_t)low;
  const uint64_t room = (uint64_t)(b->memory - join_rows_size(index->rows)) / sizeof(uint32_t);
  if (range / MOST_KEYS_PER_ROW <= key->length && range + key->length < room) {
    index->direct = true;
    index->direct_term = chosen;
    index->lowest = (uint64_t)low;
    index->head_count = range + 1;
  }
}

/* At least `head_count` if no row can match. */
static uint64_t head_of(const join_index *index, uint64_t hash) {
  return index->direct ? hash : hash & (index->head_count - 1);
}

static uint32_t tag_of(const join_index *index, uint64_t hash) {
  return (uint32_t)(hash >> 32) & ~index->row_mask;
}

static paimon_status link_rows(building *b, paimon_error *err) {
  join_index *index = b->index;
  const size_t rows = index->row_count;
  index->head_count = index->direct ? index->head_count : (size_t)index->row_mask + 1;
  ALLOCATED(index->heads = calloc(index->head_count, sizeof *index->heads));
  const join_index linked = *index;
  for (size_t end = rows, count; end > 0; end -= count) {
    uint64_t hashes[STRIDE];
    count = stride_at(0, end);
    TRY(hash_rows(hashes, b, end - count, count, err));
    for (size_t i = count; i-- > 0;) {
      uint32_t *head = &linked.heads[head_of(&linked, hashes[i])];
      linked.links[end - count + i] = *head | tag_of(&linked, hashes[i]);
      *head = (uint32_t)(end - count + i + 1);
    }
  }
  return PAIMON_OK;
}

static bool has_long_chain(const join_index *index) {
  for (size_t head = 0; head < index->head_count; head++) {
    size_t length = 0;
    for (uint32_t row = index->heads[head]; row != 0;
         row = index->links[row - 1] & index->row_mask) {
      if (++length > MOST_CANDIDATES) {
        return true;
      }
    }
  }
  return false;
}

/* Of several join terms, the one that the files are sorted by may do alone. */
static paimon_status make_chains(building *b, paimon_error *err) {
  const plan *p = b->request->plan;
  join_index *index = b->index;
  while (index->row_mask < index->row_count) {
    index->row_mask = index->row_mask * 2 + 1;
  }
  ALLOCATED(index->links = malloc((index->row_count + 1) * sizeof *index->links));
  join_rows_bind(b->values, index->rows);
  size_t chosen = ABSENT;
  const bool several = count_join_terms(&chosen, p) > 1;
  chosen = several ? p->lookup_term : chosen;
  if (chosen != ABSENT && (p->terms[chosen].uses & TERM_JOINS)) {
    consider_direct(b, chosen);
  }
  TRY(link_rows(b, err));
  if (!several || !index->direct || !has_long_chain(index)) {
    return PAIMON_OK;
  }
  free(index->heads);
  index->direct = false;
  return link_rows(b, err);
}

/* Takes the scan's batches for as long as they fit. */
static paimon_status hold(building *b, scan *s, paimon_error *err) {
  join_rows *rows = b->index->rows;
  for (bool fits = true; fits && s->batch != NULL;) {
    const int64_t overhead =
        b->extended != NULL ? 0 : (int64_t)(join_rows_count(rows) + s->length) * ROW_OVERHEAD;
    projection_bind(b->values, b->projection, s->batch, b->index->width);
    TRY(join_rows_add(&fits, rows, b->values, s->length, b->memory - overhead, err));
    TRY(fits ? scan_next(s, err) : PAIMON_OK);
  }
  return PAIMON_OK;
}

static paimon_status spill(building *b, scan *s, paimon_error *err) {
  TRY(start_spilling(b, err));
  while (s->batch != NULL) {
    projection_bind(b->values, b->projection, s->batch, b->index->width);
    TRY(spill_bound_rows(b, s->length, err));
    TRY(scan_next(s, err));
  }
  return join_spill_finish(b->index->spill, b->request->table->connection, err);
}

static int64_t memory_held(const join_index *index) {
  return index == NULL || index->spill != NULL
             ? 0
             : join_rows_size(index->rows) +
                   (int64_t)((index->head_count + index->row_count) * sizeof(uint32_t));
}

/* Sets `*complete` unless it gave up. */
static paimon_status fill(bool *complete, building *b, scan *s, bool may_spill, paimon_error *err) {
  ALLOCATED(b->index = calloc(1, sizeof *b->index));
  ALLOCATED(b->values = calloc(b->projection->width + 1, sizeof *b->values));
  b->index->projection = b->projection;
  b->index->width = b->projection->count;
  TRY(paimon_context_get(&b->memory, b->request->table->connection->context, "memory", err));
  b->memory -= memory_held(b->extended);
  TRY(join_rows_new(&b->index->rows, b->projection, err));
  TRY(scan_open(s, b->request, b->projection, err));
  TRY(hold(b, s, err));
  if (s->batch == NULL) {
    b->index->row_count = join_rows_count(b->index->rows);
    TRY(b->extended == NULL ? make_chains(b, err) : PAIMON_OK);
  } else if (may_spill) {
    TRY(spill(b, s, err));
  } else {
    return PAIMON_OK;
  }
  if (b->extended != NULL && b->extended->row_count != b->index->row_count) {
    return fail(err, PAIMON_CORRUPT, "the table's files changed during a read");
  }
  *complete = true;
  return PAIMON_OK;
}

static paimon_status build(join_index **out, building b, bool may_spill, paimon_error *err) {
  scan s = {0};
  bool complete = false;
  b.hasher.db = b.request->table->connection->db;
  const paimon_status status = fill(&complete, &b, &s, may_spill, err);
  scan_close(&s);
  sqlite3_finalize(b.hasher.to_number);
  paimon_text_free(&b.room.json);
  free(b.values);
  *out = complete ? b.index : NULL;
  if (!complete) {
    join_index_free(b.index);
  }
  return status;
}

paimon_status join_index_build(join_index **out, const pushdown *request, const projection *p,
                               bool may_spill, paimon_error *err) {
  TRY(build(out, (building){.request = request, .projection = p}, may_spill, err));
  request->table->connection->stats.join_indexes += *out != NULL;
  return PAIMON_OK;
}

paimon_status join_index_extend(join_index *index, const pushdown *request, const projection *p,
                                paimon_error *err) {
  return build(&index->extension,
               (building){.request = request, .projection = p, .extended = index}, true, err);
}

/* Against a TEXT column a real may be compared as its text, which can be a rounded number. */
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

/* Text such as '9007199254740993.00' hashes as that integer, but under numeric affinity it is a
 * double, and equals a neighbouring number. */
static bool may_match_by_rounding(const pushdown *request, const term *t, const cell *value) {
  const table *joined = request->table;
  const bool has_only_integers = table_column_form(joined, t->column) == FORM_EXACT_DECIMAL &&
                                 paimon_type_scale(table_column_type(joined, t->column)) == 0;
  return !has_only_integers && (value->type == SQLITE_INTEGER || value->type == SQLITE_FLOAT) &&
         fabsl(number_of(value)) >= SPARSE_DOUBLES;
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

/* The rows of a chain lie anywhere, so each is fetched while SQLite works on the one before. */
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
