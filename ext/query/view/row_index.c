#include "ext/query/view/row_index.h"

#include "ext/join/join_hash.h"

/* Rows are numbered from 1, as their rowids are, and 0 stands for none. */
typedef struct entry {
  size_t offset; /* In the stream's kept rows. */
  uint32_t hash;
  uint32_t next; /* The next row in the same chain. */
} entry;

struct row_index {
  equalities keys;
  /* For each key, a bit for each of SQLite's types that its column holds. */
  unsigned types[MOST_FILTERS];
  entry *entries;
  size_t count;
  size_t capacity; /* A power of two, and also the number of chains. */
  uint32_t *heads;
  paimon_reservation reservation;

  bool gives_all; /* The current search cannot use the hashes. */
  uint32_t hash;
  uint32_t next; /* The row at which the current search goes on. */
};

void row_index_free(row_index *index) {
  if (index != NULL) {
    free(index->entries);
    free(index->heads);
    paimon_reservation_release(&index->reservation);
    free(index);
  }
}

static paimon_status add_to_hash(uint64_t *hash, join_hasher *hasher, const cell *value,
                                 paimon_error *err) {
  uint64_t key;
  TRY(join_key(&key, hasher, value, 0, err));
  *hash = join_hash_mix(*hash, key);
  return PAIMON_OK;
}

/* ---- Building ---- */

static paimon_status make_room(bool *fits, row_index *index, paimon_error *err) {
  enum { FIRST_CAPACITY = 64, MOST_ROWS = 1 << 30 };
  if (index->count < index->capacity) {
    return PAIMON_OK;
  }
  const size_t capacity = MAX(2 * index->capacity, (size_t)FIRST_CAPACITY);
  const size_t bytes = capacity * (sizeof(entry) + sizeof(uint32_t));
  *fits =
      capacity <= MOST_ROWS && paimon_reservation_resize(&index->reservation, 0, bytes) == bytes;
  if (*fits) {
    entry *entries = realloc(index->entries, capacity * sizeof *entries);
    ALLOCATED(entries);
    index->entries = entries;
    index->capacity = capacity;
  }
  return PAIMON_OK;
}

static paimon_status add_rows(bool *fits, row_index *index, row_stream *stream, join_hasher *hasher,
                              paimon_error *err) {
  TRY(row_stream_rewind(stream, err));
  TRY(make_room(fits, index, err));
  for (size_t offset = 0; *fits && stream->keeps_rows && !stream->is_at_end;) {
    uint64_t hash = 0;
    for (size_t i = 0; i < index->keys.count; i++) {
      const cell *value = &stream->cells[index->keys.columns[i]];
      index->types[i] |= 1U << value->type;
      TRY(add_to_hash(&hash, hasher, value, err));
    }
    index->entries[index->count++] = (entry){.offset = offset, .hash = (uint32_t)hash};
    offset = stream->next_kept;
    TRY(row_stream_fetch(stream, err));
    TRY(make_room(fits, index, err));
  }
  *fits &= stream->keeps_rows;
  return PAIMON_OK;
}

/* Linking the last row first leaves each chain in the order of its rows. */
static paimon_status link_rows(row_index *index, paimon_error *err) {
  ALLOCATED(index->heads = calloc(index->capacity, sizeof *index->heads));
  for (size_t row = index->count; row > 0; row--) {
    entry *e = &index->entries[row - 1];
    uint32_t *head = &index->heads[e->hash & (index->capacity - 1)];
    e->next = *head;
    *head = (uint32_t)row;
  }
  return PAIMON_OK;
}

paimon_status row_index_new(row_index **out, row_stream *stream, const equalities *keys,
                            paimon_error *err) {
  row_index *index = calloc(1, sizeof *index);
  *out = NULL;
  ALLOCATED(index);
  index->keys = *keys;
  index->reservation = paimon_reservation_of(paimon_context_budget(stream->connection->context));
  join_hasher hasher = {stream->connection->db, NULL};
  bool fits = true;
  paimon_status status;
  STEP(add_rows(&fits, index, stream, &hasher, err));
  if (fits) {
    STEP(link_rows(index, err));
    *out = index;
    index = NULL;
  }

done:
  sqlite3_finalize(hasher.to_number);
  row_index_free(index);
  return status;
}

/* ---- Searching ---- */

/* SQLite may compare a real with text by printing the real, which rounds it. */
static bool may_be_printed(int type, unsigned column_types) {
  return (type == SQLITE_FLOAT && (column_types & 1U << SQLITE_TEXT) != 0) ||
         (type == SQLITE_TEXT && (column_types & 1U << SQLITE_FLOAT) != 0);
}

static paimon_status start_search(row_index *index, join_hasher *hasher, sqlite3_value **values,
                                  paimon_error *err) {
  uint64_t hash = 0;
  index->gives_all = false;
  index->next = 0;
  for (size_t i = 0; i < index->keys.count; i++) {
    const cell value = cell_of_value(values[index->keys.arguments[i]]);
    ALLOCATED(value.bytes);
    if (value.type == SQLITE_NULL) {
      index->gives_all = false;
      return PAIMON_OK;
    }
    index->gives_all |= may_be_printed(value.type, index->types[i]);
    TRY(add_to_hash(&hash, hasher, &value, err));
  }
  index->hash = (uint32_t)hash;
  index->next = index->heads[index->hash & (index->capacity - 1)];
  return PAIMON_OK;
}

paimon_status row_index_find(row_index *index, row_stream *stream, sqlite3_value **values,
                             paimon_error *err) {
  join_hasher hasher = {stream->connection->db, NULL};
  const paimon_status status = start_search(index, &hasher, values, err);
  sqlite3_finalize(hasher.to_number);
  TRY(status);
  return index->gives_all ? row_stream_rewind(stream, err) : row_index_next(index, stream, err);
}

paimon_status row_index_next(row_index *index, row_stream *stream, paimon_error *err) {
  if (index->gives_all) {
    return row_stream_fetch(stream, err);
  }
  while (index->next != 0 && index->entries[index->next - 1].hash != index->hash) {
    index->next = index->entries[index->next - 1].next;
  }
  stream->is_at_end = index->next == 0;
  if (stream->is_at_end) {
    return PAIMON_OK;
  }
  const entry *found = &index->entries[index->next - 1];
  stream->row_number = index->next;
  stream->next_kept = found->offset;
  index->next = found->next;
  return row_stream_fetch(stream, err);
}
