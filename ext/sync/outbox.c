#include "ext/sync/outbox.h"

#include "ext/table/table_name.h"

/* Looks for a table in one schema. It avoids pragma_table_list, which would open every table of an
 * attached warehouse. */
static paimon_status find_in_schema(bool *found, outbox *o, const char *schema, const char *name,
                                    paimon_error *err) {
  int64_t facts[2];
  TRY(host_integers(facts, 2, o->db, err,
                    "SELECT 1, rootpage > 0 AND name NOT GLOB 'sqlite_*' AND name NOT GLOB "
                    "'paimon_sync_*' AND name != 'paimon_ship_state' FROM \"%w\".sqlite_schema "
                    "WHERE type IN ('table', 'view') AND name = %Q COLLATE NOCASE",
                    schema, name));
  *found = facts[0] != 0;
  if (!*found) {
    return PAIMON_OK;
  }
  ALLOCATED(o->schema = sqlite3_mprintf("%s", schema));
  ALLOCATED(o->name = sqlite3_mprintf("%s", name));
  return facts[1] != 0 ? PAIMON_OK
                       : fail(err, PAIMON_INVALID,
                              "paimon_ship takes an ordinary table of yours first and the Paimon "
                              "table second, and '%s' is no such table",
                              name);
}

/* Searches in SQLite's order: temp (number 1), then main (number 0), then attached schemas. */
static paimon_status find_local(bool *found, const char *schema, const char *name, void *context,
                                paimon_error *err) {
  outbox *o = context;
  const char *next;
  for (int i = 0; !*found && (next = sqlite3_db_name(o->db, i < 2 ? 1 - i : i)) != NULL; i++) {
    if (schema == NULL || sqlite3_stricmp(schema, next) == 0) {
      TRY(find_in_schema(found, o, next, name, err));
    }
  }
  return PAIMON_OK;
}

/* Rows are deleted before the Paimon table commits, so SQLite must be able to bring them back. */
static paimon_status check_journal(const outbox *o, paimon_error *err) {
  int64_t mode[2];
  TRY(host_integers(mode, 2, o->db, err,
                    "SELECT journal_mode = 'off', journal_mode = 'memory' "
                    "FROM pragma_journal_mode(%Q)",
                    o->schema));
  if (mode[0] == 0 && (mode[1] == 0 || !outbox_is_in_file(o))) {
    return PAIMON_OK;
  }
  return fail(err, PAIMON_INVALID,
              "with journal_mode=%s, %s while rows of '%s' are shipped would lose them; set "
              "PRAGMA journal_mode to %s first",
              mode[0] != 0 ? "OFF" : "MEMORY", mode[0] != 0 ? "an error" : "a crash", o->name,
              outbox_is_in_file(o) ? "DELETE or WAL" : "MEMORY");
}

/* Refuses a copy that paimon_sync keeps. The next sync would fill it again, with rows that a Paimon
 * table already has. */
static paimon_status refuse_synced_copy(const outbox *o, paimon_error *err) {
  int64_t is_copy;
  TRY(host_integers(&is_copy, 1, o->db, err,
                    "SELECT 1 FROM \"%w\".sqlite_schema WHERE type = 'index' AND "
                    "name GLOB 'paimon_sync_*' AND tbl_name = %Q COLLATE NOCASE",
                    o->schema, o->name));
  return is_copy == 0 ? PAIMON_OK
                      : fail(err, PAIMON_INVALID,
                             "'%s' is a copy that paimon_sync keeps, so its rows are in a Paimon "
                             "table already; collect new rows in another table",
                             o->name);
}

bool outbox_is_in_file(const outbox *o) {
  return host_schema_has_file(o->db, o->schema);
}

static paimon_status find_tables(outbox *o, connection *c, const char *local, const char *target,
                                 paimon_error *err) {
  if (local == NULL || local[0] == 0) {
    return fail(err, PAIMON_INVALID, "give the name of the local table, as text");
  }
  bool found;
  TRY(table_name_find(&found, local, find_local, o, err));
  if (!found) {
    return fail(err, PAIMON_NOT_FOUND, "there is no table '%s' to ship rows from", local);
  }
  TRY(check_journal(o, err));
  TRY(refuse_synced_copy(o, err));
  table *t;
  TRY(table_find(&t, c, target, err));
  ALLOCATED(o->target = sqlite3_mprintf("\"%w\".\"%w\"", t->schema, t->name));
  return table_check_writable(t, err);
}

paimon_status outbox_open(outbox *o, connection *c, const char *local, const char *target,
                          paimon_error *err) {
  *o = (outbox){.db = c->db};
  const paimon_status status = find_tables(o, c, local, target, err);
  if (status != PAIMON_OK) {
    outbox_release(o);
  }
  return status;
}

static void finalize_statements(outbox *o) {
  sqlite3_finalize(o->scan);
  sqlite3_finalize(o->insert);
  sqlite3_finalize(o->remove);
  sqlite3_free(o->columns);
  *o = (outbox){.db = o->db, .schema = o->schema, .name = o->name, .target = o->target};
}

void outbox_release(outbox *o) {
  finalize_statements(o);
  sqlite3_free(o->schema);
  sqlite3_free(o->name);
  sqlite3_free(o->target);
  *o = (outbox){0};
}

/* ---- Building the statements ---- */

typedef enum clause { COLUMNS, PARAMETERS, KEY, ORDER, CONDITION, CLAUSE_COUNT } clause;

static bool has_column(sqlite3_stmt *query, const char *name) {
  for (int i = 0; i < sqlite3_column_count(query); i++) {
    if (sqlite3_stricmp(sqlite3_column_name(query, i), name) == 0) {
      return true;
    }
  }
  return false;
}

/* The query `columns` gives the name of each local column and whether it is generated. */
static paimon_status add_columns(sqlite3_str **clauses, outbox *o, sqlite3_stmt *columns,
                                 sqlite3_stmt *target, paimon_error *err) {
  int code;
  while ((code = sqlite3_step(columns)) == SQLITE_ROW) {
    const char *name = (const char *)sqlite3_column_text(columns, 0);
    const bool is_generated = sqlite3_column_int(columns, 1) != 0;
    ALLOCATED(name);
    if (has_column(target, name)) {
      const char *comma = o->shipped_count++ == 0 ? "" : ", ";
      sqlite3_str_appendf(clauses[COLUMNS], "%s\"%w\"", comma, name);
      sqlite3_str_appendf(clauses[PARAMETERS], "%s?", comma);
      o->stored_count += !is_generated;
    } else if (!is_generated) {
      return fail(err, PAIMON_INVALID,
                  "%s has no column '%s', so those values of '%s' would be lost; add it with "
                  "paimon_alter, or rename a column so that the names match",
                  o->target, name, o->name);
    }
  }
  return host_status(o->db, code, err);
}

/* The query `key` gives the name, collation and direction of each column that identifies a row. */
static paimon_status add_key(sqlite3_str **clauses, outbox *o, sqlite3_stmt *key,
                             paimon_error *err) {
  int code;
  while ((code = sqlite3_step(key)) == SQLITE_ROW) {
    const unsigned char *name = sqlite3_column_text(key, 0);
    const unsigned char *collation = sqlite3_column_text(key, 1);
    ALLOCATED(name);
    ALLOCATED(collation);
    const bool is_first = o->key_count++ == 0;
    sqlite3_str_appendf(clauses[KEY], ", \"%w\"", name);
    sqlite3_str_appendf(clauses[ORDER], "%s\"%w\" COLLATE \"%w\"%s", is_first ? "" : ", ", name,
                        collation, sqlite3_column_int(key, 2) != 0 ? " DESC" : "");
    sqlite3_str_appendf(clauses[CONDITION], "%s\"%w\" = ? COLLATE \"%w\"", is_first ? "" : " AND ",
                        name, collation);
  }
  return host_status(o->db, code, err);
}

static paimon_status describe_columns(sqlite3_str **clauses, outbox *o, paimon_error *err) {
  sqlite3_stmt *target;
  sqlite3_stmt *columns = NULL;
  TRY(host_prepare(&target, o->db, err, "SELECT * FROM %s", o->target));
  paimon_status status;
  STEP(host_prepare(&columns, o->db, err,
                    "SELECT name, hidden != 0 FROM pragma_table_xinfo(%Q, %Q) ORDER BY 2, cid",
                    o->name, o->schema));
  STEP(add_columns(clauses, o, columns, target, err));

done:
  sqlite3_finalize(columns);
  sqlite3_finalize(target);
  return status;
}

/* A row is identified by the primary key of a WITHOUT ROWID table, and otherwise by the rowid,
 * under one of its three names that no column has taken. */
static paimon_status describe_key(sqlite3_str **clauses, outbox *o, paimon_error *err) {
  static const char *const queries[] = {
      "SELECT name, coll, \"desc\" FROM pragma_index_xinfo(?1, ?2) WHERE key ORDER BY seqno",
      "SELECT column1, 'BINARY', 0 FROM (VALUES ('rowid'), ('_rowid_'), ('oid')) "
      "WHERE column1 NOT IN (SELECT lower(name) FROM pragma_table_xinfo(?1, ?2)) LIMIT 1"};
  for (size_t i = 0; i < COUNT(queries) && o->key_count == 0; i++) {
    sqlite3_stmt *key;
    TRY(host_prepare(&key, o->db, err, "%s", queries[i]));
    sqlite3_bind_text(key, 1, o->name, -1, SQLITE_STATIC);
    sqlite3_bind_text(key, 2, o->schema, -1, SQLITE_STATIC);
    const paimon_status status = add_key(clauses, o, key, err);
    sqlite3_finalize(key);
    TRY(status);
  }
  return o->key_count > 0
             ? PAIMON_OK
             : fail(err, PAIMON_UNSUPPORTED,
                    "the columns rowid, _rowid_ and oid hide the rowid of '%s'; rename one of them",
                    o->name);
}

static paimon_status prepare_statements(outbox *o, sqlite3_str **clauses, paimon_error *err) {
  TRY(describe_columns(clauses, o, err));
  TRY(describe_key(clauses, o, err));
  const char *text[CLAUSE_COUNT];
  for (int i = 0; i < CLAUSE_COUNT; i++) {
    if (sqlite3_str_errcode(clauses[i]) != SQLITE_OK) {
      return no_memory(err);
    }
    text[i] = sqlite3_str_value(clauses[i]);
  }
  ALLOCATED(o->columns = sqlite3_mprintf("%s", text[COLUMNS]));
  TRY(host_prepare(&o->scan, o->db, err, "SELECT %s%s FROM \"%w\".\"%w\" ORDER BY %s", o->columns,
                   text[KEY], o->schema, o->name, text[ORDER]));
  TRY(host_prepare(&o->insert, o->db, err, "INSERT %s INTO %s(%s) VALUES (%s)",
                   o->keeps_first ? "OR IGNORE" : "", o->target, o->columns, text[PARAMETERS]));
  return host_prepare(&o->remove, o->db, err, "DELETE FROM \"%w\".\"%w\" WHERE %s", o->schema,
                      o->name, text[CONDITION]);
}

paimon_status outbox_prepare(outbox *o, bool keeps_first, paimon_error *err) {
  finalize_statements(o);
  o->keeps_first = keeps_first;
  sqlite3_str *clauses[CLAUSE_COUNT];
  for (int i = 0; i < CLAUSE_COUNT; i++) {
    clauses[i] = sqlite3_str_new(NULL);
  }
  const paimon_status status = prepare_statements(o, clauses, err);
  for (int i = 0; i < CLAUSE_COUNT; i++) {
    sqlite3_free(sqlite3_str_finish(clauses[i]));
  }
  return status;
}

/* ---- Moving rows ---- */

paimon_status outbox_count(int64_t *out, const outbox *o, paimon_error *err) {
  return host_integers(out, 1, o->db, err, "SELECT count(*) FROM \"%w\".\"%w\"", o->schema,
                       o->name);
}

/* The query `keys` gives the table, the column and the action of each foreign key to check. */
static paimon_status check_each_reference(const outbox *o, sqlite3_stmt *keys, paimon_error *err) {
  int code;
  while ((code = sqlite3_step(keys)) == SQLITE_ROW) {
    const unsigned char *child = sqlite3_column_text(keys, 0);
    const unsigned char *column = sqlite3_column_text(keys, 1);
    const unsigned char *action = sqlite3_column_text(keys, 2);
    if (child == NULL || column == NULL || action == NULL) {
      return no_memory(err);
    }
    int64_t refers;
    TRY(host_integers(&refers, 1, o->db, err, "SELECT 1 FROM \"%w\".\"%w\" WHERE \"%w\" NOT NULL",
                      o->schema, child, column));
    if (refers != 0) {
      return fail(
          err, PAIMON_INVALID,
          "rows of '%s' refer to '%s' with ON DELETE %s, so shipping would delete or change "
          "them; ship them first, or run PRAGMA foreign_keys=OFF",
          child, o->name, action);
    }
  }
  return host_status(o->db, code, err);
}

paimon_status outbox_check_references(const outbox *o, paimon_error *err) {
  int enforced = 0;
  sqlite3_db_config(o->db, SQLITE_DBCONFIG_ENABLE_FKEY, -1, &enforced);
  if (enforced == 0) {
    return PAIMON_OK;
  }
  sqlite3_stmt *keys;
  TRY(host_prepare(
      &keys, o->db, err,
      "SELECT t.name, k.\"from\", k.on_delete FROM \"%w\".sqlite_master AS t, "
      "pragma_foreign_key_list(t.name, %Q) AS k WHERE t.type = 'table' AND "
      "k.\"table\" = %Q COLLATE NOCASE AND k.on_delete NOT IN ('NO ACTION', 'RESTRICT')",
      o->schema, o->schema, o->name));
  const paimon_status status = check_each_reference(o, keys, err);
  sqlite3_finalize(keys);
  return status;
}

static paimon_status blame_row(const outbox *o, const char *reason, paimon_error *err) {
  return fail(err, PAIMON_EXISTS, "cannot ship the row of '%s' with %s %.60s: %s", o->name,
              sqlite3_column_name(o->scan, o->shipped_count),
              sqlite3_column_text(o->scan, o->shipped_count), reason);
}

/* Runs `statement` with `count` columns of the scan's row, from column `first` on. Unless it
 * changes exactly one row, it fails with the reason `if_ignored`. */
static paimon_status run_on_row(const outbox *o, sqlite3_stmt *statement, int first, int count,
                                const char *if_ignored, paimon_error *err) {
  for (int i = 0; i < count; i++) {
    TRY(host_status(o->db,
                    sqlite3_bind_value(statement, i + 1, sqlite3_column_value(o->scan, first + i)),
                    err));
  }
  sqlite3_step(statement);
  const int code = sqlite3_reset(statement);
  if ((code & 0xFF) == SQLITE_CONSTRAINT || code == SQLITE_MISMATCH) {
    paimon_error cause;
    host_status(o->db, code, &cause);
    return blame_row(o, cause.message, err);
  }
  TRY(host_status(o->db, code, err));
  return sqlite3_changes(o->db) == 1 ? PAIMON_OK : blame_row(o, if_ignored, err);
}

paimon_status outbox_insert_row(const outbox *o, paimon_error *err) {
  return run_on_row(
      o, o->insert, 0, o->shipped_count,
      "the Paimon table keeps only the first row of a key, and this is not the first; "
      "delete the row or change its key",
      err);
}

paimon_status outbox_delete_row(const outbox *o, paimon_error *err) {
  return run_on_row(o, o->remove, o->shipped_count, o->key_count,
                    "a trigger keeps it from being deleted, so it would be shipped again", err);
}
