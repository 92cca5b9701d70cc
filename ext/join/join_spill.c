#include "ext/join/join_spill.h"

#include "ext/temp_db.h"
#include "ext/values/record.h"

struct join_spill {
  temp_db temp;
  sqlite3_stmt *insert;
  const projection *projection;
  size_t column_count;
  record row;
  cell_room room;
};

paimon_status join_spill_new(join_spill **out, const projection *p, bool finds_every_loss,
                             paimon_error *err) {
  enum { CACHE_MIB = 8 };
  join_spill *spill = *out = calloc(1, sizeof *spill);
  ALLOCATED(spill);
  spill->projection = p;
  spill->column_count = p->count;
  spill->room.finds_every_loss = finds_every_loss;
  paimon_status status;
  STEP(temp_db_open(&spill->temp, "a join index larger than paimon_config('memory')", CACHE_MIB,
                    "CREATE TABLE r(hash INTEGER, body BLOB)", err));
  STEP(temp_db_prepare(&spill->insert, &spill->temp, "INSERT INTO r VALUES (?, ?)", err));
  return PAIMON_OK;

done:
  join_spill_free(spill);
  *out = NULL;
  return status;
}

void join_spill_free(join_spill *spill) {
  if (spill != NULL) {
    sqlite3_finalize(spill->insert);
    temp_db_close(&spill->temp);
    free(spill->row.data);
    paimon_text_free(&spill->room.json);
    free(spill);
  }
}

paimon_status join_spill_add(join_spill *spill, const column_values *values, size_t row,
                             uint64_t hash, paimon_error *err) {
  spill->row.size = 0;
  for (size_t i = 0; i < spill->column_count; i++) {
    cell value;
    TRY(cell_read(&value, &values[spill->projection->columns[i]], row, &spill->room, err));
    TRY(record_append_exactly(&spill->row, &value, err));
  }
  sqlite3_bind_int64(spill->insert, 1, (uint32_t)hash);
  const int code =
      sqlite3_bind_blob64(spill->insert, 2, spill->row.data, spill->row.size, SQLITE_STATIC);
  if (code != SQLITE_OK) {
    return temp_db_status(&spill->temp, code, err);
  }
  sqlite3_step(spill->insert);
  return temp_db_status(&spill->temp, sqlite3_reset(spill->insert), err);
}

static int poll_interrupt(void *c) {
  return connection_interrupted(c);
}

paimon_status join_spill_finish(join_spill *spill, connection *c, paimon_error *err) {
  enum { STEPS_BETWEEN_POLLS = 10000 };
  sqlite3_progress_handler(spill->temp.db, STEPS_BETWEEN_POLLS, poll_interrupt, c);
  const int code =
      sqlite3_exec(spill->temp.db, "CREATE INDEX by_hash ON r(hash); COMMIT", NULL, NULL, NULL);
  sqlite3_progress_handler(spill->temp.db, 0, NULL, NULL);
  return temp_db_status(&spill->temp, code, err);
}

paimon_status spill_cursor_seek(spill_cursor *cursor, join_spill *spill, const uint64_t *hash,
                                paimon_error *err) {
  /* The first half serves a hash, and the second a NULL. Either keeps the order of insertion. */
  static const char select[] =
      "SELECT body, rowid FROM r WHERE hash = ?1 UNION ALL "
      "SELECT body, rowid FROM r WHERE ?1 IS NULL";
  if (cursor->cells == NULL) {
    ALLOCATED(cursor->cells = calloc(spill->column_count, sizeof *cursor->cells));
  }
  if (cursor->select == NULL) {
    TRY(temp_db_prepare(&cursor->select, &spill->temp, select, err));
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
    return temp_db_status(&spill->temp, code, err);
  }
  const uint8_t *at = sqlite3_column_blob(cursor->select, 0);
  ALLOCATED(at);
  cursor->row = (size_t)sqlite3_column_int64(cursor->select, 1) - 1;
  for (cell *value = cursor->cells; value < cursor->cells + spill->column_count; value++) {
    at = packed_read(value, at);
  }
  return PAIMON_OK;
}

void spill_cursor_close(spill_cursor *cursor) {
  sqlite3_finalize(cursor->select);
  free(cursor->cells);
  *cursor = (spill_cursor){0};
}
