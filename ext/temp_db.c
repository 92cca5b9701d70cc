#include "ext/temp_db.h"

paimon_status temp_db_status(const temp_db *t, int code, paimon_error *err) {
  const paimon_status status = host_status(t->db, code, err);
  if (status == PAIMON_INVALID) {
    return fail(err, PAIMON_IO, "the temporary file for %s: %s", t->purpose, sqlite3_errmsg(t->db));
  }
  return status;
}

paimon_status temp_db_open(temp_db *out, const char *purpose, int cache_mib, const char *schema,
                           paimon_error *err) {
  const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
  char set_up[80];
  sqlite3_snprintf(sizeof set_up, set_up, "PRAGMA journal_mode=OFF; PRAGMA cache_size=-%d; BEGIN",
                   cache_mib * 1024);
  *out = (temp_db){.purpose = purpose};
  paimon_status status;
  STEP(temp_db_status(out, sqlite3_open_v2("", &out->db, flags, NULL), err));
  STEP(temp_db_status(out, sqlite3_exec(out->db, set_up, NULL, NULL, NULL), err));
  STEP(temp_db_status(out, sqlite3_exec(out->db, schema, NULL, NULL, NULL), err));
  return PAIMON_OK;

done:
  temp_db_close(out);
  return status;
}

paimon_status temp_db_prepare(sqlite3_stmt **out, const temp_db *t, const char *sql,
                              paimon_error *err) {
  return temp_db_status(t, sqlite3_prepare_v2(t->db, sql, -1, out, NULL), err);
}

void temp_db_close(temp_db *t) {
  sqlite3_close_v2(t->db);
  t->db = NULL;
}
