/* SQLite has no function that tells. But it keeps the flags of sqlite3_prepare_v3 in one byte of a
 * statement, with a further bit that only the legacy function leaves clear. The byte's place varies
 * between builds, so we find it by comparing statements that we prepare in three ways. */
#include "ext/statement/prepare_flags.h"

/* In every release, a statement is larger than this and has the flags in this part. */
enum { SEARCHED_BYTES = 96 + 16 * sizeof(void *) };

static uint8_t byte_of(const sqlite3_stmt *statement, size_t offset) {
  return ((const uint8_t *)statement)[offset];
}

bool statement_is_prepared_again(sqlite3_stmt *statement) {
  enum { FLAGS = SQLITE_PREPARE_PERSISTENT | SQLITE_PREPARE_NO_VTAB, NOT_LEGACY = 0x80 };
  sqlite3 *db = sqlite3_db_handle(statement);
  sqlite3_stmt *legacy = NULL;
  sqlite3_stmt *plain = NULL;
  sqlite3_stmt *flagged = NULL;
  const bool has_samples =
      sqlite3_prepare(db, "SELECT 1", -1, &legacy, NULL) == SQLITE_OK &&
      sqlite3_prepare_v2(db, "SELECT 1", -1, &plain, NULL) == SQLITE_OK &&
      sqlite3_prepare_v3(db, "SELECT 1", -1, FLAGS, &flagged, NULL) == SQLITE_OK;
  bool is_prepared_again = false;
  /* We search backwards, since SQLite leaves some of the first bytes uninitialised. */
  for (size_t at = SEARCHED_BYTES; has_samples && at-- > 0;) {
    if (byte_of(legacy, at) == 0 && byte_of(plain, at) == NOT_LEGACY &&
        byte_of(flagged, at) == (NOT_LEGACY | FLAGS)) {
      is_prepared_again = (byte_of(statement, at) & NOT_LEGACY) != 0;
      break;
    }
  }
  sqlite3_finalize(legacy);
  sqlite3_finalize(plain);
  sqlite3_finalize(flagged);
  return is_prepared_again;
}
