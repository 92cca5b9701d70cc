/* Builds a join index: in memory while the budget allows, and otherwise on disk. */
#include "ext/join/join_table.h"

enum {
  ROW_OVERHEAD = 12,    /* The bytes that the hash table takes for each row. */
  GUARANTEED_PART = 16, /* An index may always use 1/16 of the budget, whatever others hold. */
  /* A direct index, an array indexed by key, needs max - min to be at most this times the rows. */
  MOST_KEYS_PER_ROW = 4,
  /* A direct index on one of several join columns is given up if a key has more rows than this. */
  MOST_CANDIDATES = 8,
  STRIDE = 1024, /* Rows are hashed in blocks of this many, called strides. */
};

typedef struct building {
  join_index *index;
  const pushdown *request;
  const projection *projection;
  join_hasher hasher;
  column_values *values; /* The current batch, or all the rows that are in memory. */
  cell_room room;
  int64_t memory;             /* The index's memory allowance in bytes, as last computed. */
  const join_index *extended; /* The index that gets more columns, or NULL for a new one. */
} building;

void join_index_free(join_index *index) {
  if (index != NULL) {
    join_index_free(index->extension);
    join_rows_free(index->rows);
    join_spill_free(index->spill);
    paimon_reservation_release(&index->memory);
    free(index->heads);
    free(index->links);
    free(index);
  }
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

/* Whether the column is shown as `shown`, has no NULLs, and holds integers of at most 64 bits. */
static bool is_plain(const column_values *column, form shown) {
  return column->view.length > 0 && column->shown == shown && column->view.validity == NULL &&
         column->view.layout <= PAIMON_LAYOUT_INT64;
}

static size_t stride_at(size_t start, size_t count) {
  return MIN(count - start, (size_t)STRIDE);
}

/* Computes join_key of the term's column, for `count` rows of `b->values` from `start` on. */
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

/* Hashes `count` rows of `b->values`, at most STRIDE. */
static paimon_status hash_rows(uint64_t *hashes, building *b, size_t start, size_t count,
                               paimon_error *err) {
  const plan *p = b->request->plan;
  /* Use a copy, so that the compiler need not reload its members after each store to `hashes`. */
  const join_index index = *b->index;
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
    for (size_t i = 0; i < stride_at(start, count); i++) {
      TRY(join_spill_add(b->index->spill, b->values, start + i, hashes[i], err));
    }
  }
  b->index->row_count += count;
  return PAIMON_OK;
}

static paimon_status start_spilling(building *b, paimon_error *err) {
  join_index *index = b->index;
  if (b->extended == NULL || b->extended->spill == NULL) {
    b->request->table->connection->stats.spilled_indexes++;
  }
  TRY(join_spill_new(&index->spill, b->projection, b->request->writes_paimon, err));
  join_rows_bind(b->values, index->rows);
  TRY(spill_bound_rows(b, join_rows_count(index->rows), err));
  join_rows_free(index->rows);
  index->rows = NULL;
  join_index_set_in_use(index, false);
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

/* Makes the index direct (see join_table.h) if term `chosen` is on integers in a narrow range. */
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
      low = MIN(values[i], low);
      high = MAX(values[i], high);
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

/* Builds the hash chains over the rows in memory. If the join is on several columns, it first tries
 * a direct index on the one that the files are sorted by, and lets SQLite check the others. */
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

static size_t size_of_part(const join_index *part) {
  if (part->rows == NULL) {
    return 0;
  }
  const size_t chains = part->links == NULL ? 0 : part->head_count + part->row_count;
  return (size_t)join_rows_size(part->rows) + chains * sizeof(uint32_t);
}

size_t join_index_size(const join_index *index) {
  return size_of_part(index) + (index->extension != NULL ? size_of_part(index->extension) : 0);
}

void join_index_set_in_use(join_index *index, bool in_use) {
  for (join_index *part = index; part != NULL; part = part->extension) {
    const size_t size = in_use ? size_of_part(part) : 0;
    paimon_reservation_resize(&part->memory, size, size);
  }
}

/* Copies the scan's batches into memory, until the scan ends or a batch does not fit. */
static paimon_status load(building *b, scan *s, paimon_error *err) {
  join_rows *rows = b->index->rows;
  paimon_reservation *memory = &b->index->memory;
  const size_t least = paimon_budget_limit(memory->budget) / GUARANTEED_PART;
  while (s->batch != NULL) {
    const int64_t overhead =
        b->extended != NULL ? 0 : (int64_t)(join_rows_count(rows) + s->length) * ROW_OVERHEAD;
    const size_t room = paimon_reservation_room(memory);
    b->memory = (int64_t)MAX(room, least);
    projection_bind(b->values, b->projection, s->batch, b->index->width);
    bool fits;
    TRY(join_rows_add(&fits, rows, b->values, s->length, b->memory - overhead, err));
    if (!fits) {
      break;
    }
    const size_t size = (size_t)(join_rows_size(rows) + overhead);
    paimon_reservation_resize(memory, size, size);
    TRY(scan_next(s, err));
  }
  return PAIMON_OK;
}

/* Moves the rows that were loaded to disk, followed by the rest of the scan. */
static paimon_status spill(building *b, scan *s, paimon_error *err) {
  TRY(start_spilling(b, err));
  while (s->batch != NULL) {
    projection_bind(b->values, b->projection, s->batch, b->index->width);
    TRY(spill_bound_rows(b, s->length, err));
    TRY(scan_next(s, err));
  }
  return join_spill_finish(b->index->spill, b->request->table->connection, err);
}

/* Sets `*complete`, unless the rows do not fit in memory and may not be spilled. */
static paimon_status fill(bool *complete, building *b, scan *s, bool may_spill, paimon_error *err) {
  ALLOCATED(b->index = calloc(1, sizeof *b->index));
  ALLOCATED(b->values = calloc(b->projection->width + 1, sizeof *b->values));
  b->index->projection = b->projection;
  b->index->width = b->projection->count;
  b->index->memory =
      paimon_reservation_of(paimon_context_budget(b->request->table->connection->context));
  TRY(join_rows_new(&b->index->rows, b->projection, err));
  TRY(scan_open(s, b->request, b->projection, err));
  TRY(load(b, s, err));
  if (s->batch == NULL) {
    b->index->row_count = join_rows_count(b->index->rows);
    if (b->extended == NULL) {
      TRY(make_chains(b, err));
    }
    join_index_set_in_use(b->index, true);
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
  if (*out != NULL) {
    request->table->connection->stats.join_indexes++;
  }
  return PAIMON_OK;
}

paimon_status join_index_extend(join_index *index, const pushdown *request, const projection *p,
                                paimon_error *err) {
  return build(&index->extension,
               (building){.request = request, .projection = p, .extended = index}, true, err);
}
