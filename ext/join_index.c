#include "ext/join_index.h"

#include "ext/join_hash.h"

/* A row's hash, its link, and its share of the heads. */
enum { ROW_OVERHEAD = 12 };

typedef struct held_batch {
  paimon_vector *batch;
  uint32_t *hashes;
  size_t length;
  size_t first_row;
} held_batch;

struct join_index {
  size_t width;
  held_batch *batches;
  size_t batch_count;
  size_t batch_capacity;
  size_t rows;
  /* Chains of rows in their order. A row is its number plus one; 0 ends a chain. */
  uint32_t *heads;
  uint32_t *links;
  uint32_t mask;
  join_spill *spill; /* If not NULL, it has all the rows. */
};

typedef struct building {
  join_index *index;
  const pushdown *request;
  const projection *projection;
  join_hasher hasher;
  column_values *values;
  cell_room room;
  int64_t memory_left;
} building;

static void drop_batches(join_index *index) {
  for (size_t i = 0; i < index->batch_count; i++) {
    paimon_vector_free(index->batches[i].batch);
    free(index->batches[i].hashes);
  }
  index->batch_count = index->rows = 0;
}

void join_index_free(join_index *index) {
  if (index != NULL) {
    drop_batches(index);
    join_spill_free(index->spill);
    free(index->batches);
    free(index->heads);
    free(index->links);
    free(index);
  }
}

size_t join_index_width(const join_index *index) {
  return index->width;
}

static paimon_status hash_column(uint64_t *hashes, building *b, const term *t, size_t count,
                                 paimon_error *err) {
  const column_values *column = &b->values[t->column];
  if (column->vector != NULL && column->shown == FORM_INTEGER && column->view.validity == NULL &&
      column->view.layout == PAIMON_LAYOUT_INT64) {
    for (size_t row = 0; row < count; row++) {
      hashes[row] = join_hash_mix(hashes[row], ((const uint64_t *)column->view.values)[row]);
    }
    return PAIMON_OK;
  }
  for (size_t row = 0; row < count; row++) {
    cell value;
    TRY(cell_read(&value, column, row, &b->room, err));
    TRY(join_hash_add(&hashes[row], &b->hasher, &value, t->uses & TERM_FOLDS, err));
  }
  return PAIMON_OK;
}

static paimon_status hash_batch(held_batch *held, building *b, paimon_error *err) {
  const plan *p = b->request->plan;
  ALLOCATED(held->hashes = malloc(held->length * sizeof *held->hashes));
  uint64_t *wide = calloc(held->length, sizeof *wide);
  ALLOCATED(wide);
  projection_bind(b->values, b->projection, held->batch, b->index->width);
  paimon_status status = PAIMON_OK;
  for (size_t i = 0; status == PAIMON_OK && i < p->term_count; i++) {
    if (p->terms[i].uses & TERM_JOINS) {
      status = hash_column(wide, b, &p->terms[i], held->length, err);
    }
  }
  for (size_t row = 0; row < held->length; row++) {
    held->hashes[row] = (uint32_t)wide[row];
  }
  free(wide);
  return status;
}

/* Takes over the scan's batch. */
static paimon_status hold(building *b, scan *s, paimon_error *err) {
  join_index *index = b->index;
  if (index->batch_count == index->batch_capacity) {
    held_batch *grown = realloc(index->batches, (2 * index->batch_capacity + 16) * sizeof *grown);
    ALLOCATED(grown);
    index->batches = grown;
    index->batch_capacity = 2 * index->batch_capacity + 16;
  }
  held_batch *held = &index->batches[index->batch_count++];
  *held = (held_batch){.batch = s->batch, .length = s->length, .first_row = index->rows};
  s->batch = NULL;
  index->rows += held->length;
  b->memory_left -= (int64_t)(paimon_vector_size(held->batch) + held->length * ROW_OVERHEAD);
  return hash_batch(held, b, err);
}

static paimon_status spill(building *b, paimon_error *err) {
  join_index *index = b->index;
  if (index->spill == NULL) {
    b->request->table->connection->stats.spilled_indexes++;
    TRY(join_spill_new(&index->spill, b->projection, err));
  }
  for (const held_batch *held = index->batches; held < index->batches + index->batch_count;
       held++) {
    if (connection_interrupted(b->request->table->connection)) {
      return fail(err, PAIMON_INTERRUPTED, "interrupted");
    }
    projection_bind(b->values, b->projection, held->batch, index->width);
    TRY(join_spill_add(index->spill, b->values, held->hashes, held->length, err));
  }
  drop_batches(index);
  return PAIMON_OK;
}

static paimon_status link_rows(join_index *index, paimon_error *err) {
  while (index->mask < index->rows / 2) {
    index->mask = index->mask * 2 + 1;
  }
  ALLOCATED(index->heads = calloc((size_t)index->mask + 1, sizeof *index->heads));
  ALLOCATED(index->links = malloc((index->rows + 1) * sizeof *index->links));
  for (size_t b = index->batch_count; b-- > 0;) {
    const held_batch *held = &index->batches[b];
    for (size_t row = held->length; row-- > 0;) {
      uint32_t *head = &index->heads[held->hashes[row] & index->mask];
      index->links[held->first_row + row] = *head;
      *head = (uint32_t)(held->first_row + row + 1);
    }
  }
  return PAIMON_OK;
}

/* Sets `*complete` unless it gave up. */
static paimon_status fill(bool *complete, building *b, scan *s, bool may_spill, paimon_error *err) {
  connection *c = b->request->table->connection;
  ALLOCATED(b->index = calloc(1, sizeof *b->index));
  ALLOCATED(b->values = calloc(b->projection->width + 1, sizeof *b->values));
  b->index->width = b->projection->count;
  TRY(paimon_context_get(&b->memory_left, c->context, "memory", err));
  TRY(scan_open(s, b->request, b->projection, err));
  while (s->batch != NULL) {
    TRY(hold(b, s, err));
    b->memory_left = b->index->rows > INT32_MAX ? -1 : b->memory_left;
    if (b->memory_left < 0 && !may_spill) {
      return PAIMON_OK;
    }
    TRY(b->memory_left < 0 ? spill(b, err) : PAIMON_OK);
    TRY(scan_next(s, err));
  }
  TRY(b->index->spill != NULL ? join_spill_finish(b->index->spill, c, err)
                              : link_rows(b->index, err));
  c->stats.join_indexes++;
  *complete = true;
  return PAIMON_OK;
}

paimon_status join_index_build(join_index **out, const pushdown *request, const projection *p,
                               bool may_spill, paimon_error *err) {
  building b = {
      .request = request, .projection = p, .hasher = {request->table->connection->db, NULL}};
  scan s = {0};
  bool complete = false;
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

/* Against a TEXT column a real may be compared as its text, which can be a rounded number. */
static paimon_status text_hashes_alike(bool *out, join_hasher *hasher, sqlite3_value *real,
                                       paimon_error *err) {
  const cell number = cell_of_value(real);
  sqlite3_value *copy = sqlite3_value_dup(real);
  cell text = {.type = SQLITE_TEXT, .bytes = copy == NULL ? NULL : sqlite3_value_text(copy)};
  uint64_t hashes[2] = {0};
  paimon_status status =
      text.bytes == NULL ? no_memory(err) : join_hash_add(&hashes[0], hasher, &number, false, err);
  if (status == PAIMON_OK) {
    text.size = strlen(text.bytes);
    status = join_hash_add(&hashes[1], hasher, &text, false, err);
  }
  *out = hashes[0] == hashes[1];
  sqlite3_value_free(copy);
  return status;
}

static paimon_status hash_outer_row(join_probe *probe, join_hasher *hasher, const pushdown *request,
                                    paimon_error *err) {
  uint64_t hash = 0;
  for (size_t i = 0; i < request->plan->term_count; i++) {
    const term *t = &request->plan->terms[i];
    if (!(t->uses & TERM_JOINS)) {
      continue;
    }
    const cell value = cell_of_value(request->values[i]);
    ALLOCATED(value.bytes);
    probe->at_end |= value.type == SQLITE_NULL && t->op == SQLITE_INDEX_CONSTRAINT_EQ;
    TRY(join_hash_add(&hash, hasher, &value, t->uses & TERM_FOLDS, err));
    if (value.type == SQLITE_FLOAT &&
        !form_is_number(table_column_form(request->table, t->column))) {
      bool alike;
      TRY(text_hashes_alike(&alike, hasher, request->values[i], err));
      probe->everything |= !alike;
    }
  }
  probe->hash = (uint32_t)hash;
  return PAIMON_OK;
}

paimon_status join_probe_start(join_probe *probe, const join_index *index, const pushdown *request,
                               paimon_error *err) {
  if (probe->index != index) {
    join_probe_close(probe);
  }
  *probe = (join_probe){.index = index, .spilled = probe->spilled};
  join_hasher hasher = {request->table->connection->db, NULL};
  const paimon_status status = hash_outer_row(probe, &hasher, request, err);
  sqlite3_finalize(hasher.to_number);
  if (status != PAIMON_OK || probe->at_end) {
    return status;
  }
  if (index->spill != NULL) {
    TRY(spill_cursor_seek(&probe->spilled, index->spill, probe->everything ? NULL : &probe->hash,
                          err));
  } else {
    probe->next = probe->everything ? index->rows > 0 : index->heads[probe->hash & index->mask];
  }
  return join_probe_next(probe, err);
}

static const held_batch *batch_of(const join_index *index, size_t row) {
  size_t low = 0;
  for (size_t high = index->batch_count; high - low > 1;) {
    const size_t middle = low + (high - low) / 2;
    *(index->batches[middle].first_row <= row ? &low : &high) = middle;
  }
  return &index->batches[low];
}

paimon_status join_probe_next(join_probe *probe, paimon_error *err) {
  const join_index *index = probe->index;
  bool found = false;
  if (index->spill != NULL) {
    TRY(spill_cursor_next(&found, &probe->spilled, index->spill, err));
  }
  while (!found && probe->next != 0) {
    const size_t row = probe->next - 1;
    const held_batch *held = batch_of(index, row);
    probe->next = !probe->everything      ? index->links[row]
                  : row + 1 < index->rows ? probe->next + 1
                                          : 0;
    probe->batch = held->batch;
    probe->row = row - held->first_row;
    found = probe->everything || held->hashes[probe->row] == probe->hash;
  }
  probe->at_end = !found;
  return PAIMON_OK;
}

void join_probe_close(join_probe *probe) {
  spill_cursor_close(&probe->spilled);
  *probe = (join_probe){0};
}
