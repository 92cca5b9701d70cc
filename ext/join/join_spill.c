/* A row is one blob. Each cell in it is a byte for its type and its loss, then, unless it is NULL,
 * its number or size in 8 bytes, then any bytes. */
#include "ext/join/join_spill.h"

struct join_spill {
  sqlite3 *db;
  sqlite3_stmt *insert;
  const projection *projection;
  size_t column_count;
  sqlite3_str *row;
  cell_room room;
};

static paimon_status check(const join_spill *spill, int code, paimon_error *err) {
  const paimon_status status = host_status(spill->db, code, err);
  return status != PAIMON_INVALID ? status
                                  : fail(err, PAIMON_IO,
                                         "cannot keep a join's rows in a temporary file: %s; raise "
                                         "paimon_config('memory')",
                                         sqlite3_errmsg(spill->db));
}

paimon_status join_spill_new(join_spill **out, const projection *p, paimon_error *err) {
  static const char set_up[] =
      "PRAGMA journal_mode=OFF; PRAGMA cache_size=-8192; BEGIN; CREATE TABLE r(hash INTEGER, body "
      "BLOB)";
  join_spill *spill = *out = calloc(1, sizeof *spill);
  ALLOCATED(spill);
  spill->projection = p;
  spill->column_count = p->count;
  spill->row = sqlite3_str_new(NULL);
  spill->room.finds_every_loss = true;
  const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
  const int code = sqlite3_open_v2("", &spill->db, flags, NULL);
  TRY(check(spill, code, err));
  TRY(check(spill, sqlite3_exec(spill->db, set_up, NULL, NULL, NULL), err));
  return check(
      spill, sqlite3_prepare_v2(spill->db, "INSERT INTO r VALUES (?, ?)", -1, &spill->insert, NULL),
      err);
}

void join_spill_free(join_spill *spill) {
  if (spill != NULL) {
    sqlite3_finalize(spill->insert);
    sqlite3_close_v2(spill->db);
    sqlite3_free(sqlite3_str_finish(spill->row));
    paimon_text_free(&spill->room.json);
    free(spill);
  }
}

static bool has_bytes(const cell *value) {
  return value->type == SQLITE_TEXT || value->type == SQLITE_BLOB;
}

static paimon_status add_row(join_spill *spill, const column_values *values, size_t row,
                             uint32_t hash, paimon_error *err) {
  sqlite3_str_reset(spill->row);
  for (size_t i = 0; i < spill->column_count; i++) {
    cell value;
    TRY(cell_read(&value, &values[spill->projection->columns[i]], row, &spill->room, err));
    sqlite3_str_appendchar(spill->row, 1, (char)(value.type | value.loss << 4));
    sqlite3_str_append(spill->row, (const char *)&value.integer, value.type == SQLITE_NULL ? 0 : 8);
    if (has_bytes(&value)) {
      sqlite3_str_append(spill->row, value.bytes, (int)value.size);
    }
  }
  if (sqlite3_str_errcode(spill->row) != SQLITE_OK) {
    return no_memory(err);
  }
  sqlite3_bind_int64(spill->insert, 1, hash);
  sqlite3_bind_blob(spill->insert, 2, sqlite3_str_value(spill->row), sqlite3_str_length(spill->row),
                    SQLITE_STATIC);
  sqlite3_step(spill->insert);
  return check(spill, sqlite3_reset(spill->insert), err);
}

paimon_status join_spill_add(join_spill *spill, const column_values *values, const uint64_t *hashes,
                             size_t start, size_t count, paimon_error *err) {
  for (size_t i = 0; i < count; i++) {
    TRY(add_row(spill, values, start + i, (uint32_t)hashes[i], err));
  }
  return PAIMON_OK;
}

static int poll_interrupt(void *c) {
  return connection_interrupted(c);
}

paimon_status join_spill_finish(join_spill *spill, connection *c, paimon_error *err) {
  enum { STEPS_BETWEEN_POLLS = 10000 };
  sqlite3_progress_handler(spill->db, STEPS_BETWEEN_POLLS, poll_interrupt, c);
  const int code =
      sqlite3_exec(spill->db, "CREATE INDEX by_hash ON r(hash); COMMIT", NULL, NULL, NULL);
  sqlite3_progress_handler(spill->db, 0, NULL, NULL);
  return check(spill, code, err);
}

paimon_status spill_cursor_seek(spill_cursor *cursor, join_spill *spill, const uint64_t *hash,
                                paimon_error *err) {
  /* Either way the rows come in the order in which they were added. */
  static const char select[] =
      "SELECT body, rowid FROM r WHERE hash = ?1 UNION ALL "
      "SELECT body, rowid FROM r WHERE ?1 IS NULL";
  if (cursor->cells == NULL) {
    ALLOCATED(cursor->cells = calloc(spill->column_count, sizeof *cursor->cells));
  }
  if (cursor->select == NULL) {
    TRY(check(spill, sqlite3_prepare_v2(spill->db, select, -1, &cursor->select, NULL), err));
  }
  sqlite3_reset(cursor->select);
  sqlite3_clear_bindings(cursor->select);
  if (hash != NULL) {
    sqlite3_bind_int64(cursor->select, 1, (uint32_t)*hash);
  }
  return PAIMON_OK;
}

paimon_status spill_cursor_next(bool *found, spill_cursor *cursor, const join_spill *spill,
                                paimon_error *err) {
  const int code = sqlite3_step(cursor->select);
  *found = code == SQLITE_ROW;
  if (!*found) {
    return check(spill, code, err);
  }
  const uint8_t *at = sqlite3_column_blob(cursor->select, 0);
  ALLOCATED(at);
  cursor->row = (size_t)sqlite3_column_int64(cursor->select, 1) - 1;
  for (cell *value = cursor->cells; value < cursor->cells + spill->column_count; value++) {
    value->loss = (digit_loss)(*at >> 4);
    value->type = *at++ & 15;
    if (value->type != SQLITE_NULL) {
      memcpy(&value->integer, at, 8);
      value->bytes = at += 8;
      at += has_bytes(value) ? value->size : 0;
    }
  }
  return PAIMON_OK;
}

void spill_cursor_close(spill_cursor *cursor) {
  sqlite3_finalize(cursor->select);
  free(cursor->cells);
  *cursor = (spill_cursor){0};
}
