/* Each database becomes an attached in-memory schema. Its tables are written directly into
 * sqlite_schema, so that SQLite connects each one only when a statement names it. Attaching
 * therefore opens no table, and a broken table does not affect the others. ext/table/schema_guard.h
 * keeps everything else out of that schema. */
#include "ext/table/attach.h"

#include "ext/functions/functions.h"
#include "ext/table/location.h"
#include "ext/table/schema_guard.h"
#include "paimonlite/paimon_catalog.h"
#include "paimonlite/sys/definition.h"

/* This ends the SQL of each table that we list, to tell it from tables that the user creates. */
#define MARK " /* attached */"

void mounts_free(mount *first) {
  for (mount *next; first != NULL; first = next) {
    next = first->next;
    sqlite3_free(first->warehouse);
    sqlite3_free(first->database);
    sqlite3_free(first->schema);
    free(first);
  }
}

mount *find_mount(const connection *c, const char *schema) {
  mount *m = c->mounts;
  while (m != NULL && sqlite3_stricmp(m->schema, schema) != 0) {
    m = m->next;
  }
  return m;
}

bool is_mounted(const connection *c, const char *schema) {
  return find_mount(c, schema) != NULL;
}

static size_t attached_count(sqlite3 *db) {
  size_t count = 0;
  while (sqlite3_db_name(db, (int)count + 2) != NULL) {
    count++;
  }
  return count;
}

/* Whether the mount's schema is still ours. The user may have detached it and reused its name. */
static paimon_status is_still_attached(bool *out, sqlite3 *db, const mount *m, paimon_error *err) {
  const char *file = sqlite3_db_filename(db, m->schema);
  *out = false;
  return file == NULL || file[0] != 0 ? PAIMON_OK : schema_guard_exists(out, db, m->schema, err);
}

static paimon_status forget_detached(connection *c, paimon_error *err) {
  for (mount **link = &c->mounts; *link != NULL;) {
    mount *m = *link;
    bool attached;
    TRY(is_still_attached(&attached, c->db, m, err));
    if (attached) {
      link = &m->next;
    } else {
      *link = m->next;
      m->next = NULL;
      mounts_free(m);
    }
  }
  return PAIMON_OK;
}

static paimon_status list_table(sqlite3 *db, sqlite3_stmt *insert, const mount *m,
                                const char *table_name, const char *suffix, paimon_error *err) {
  char *name = sqlite3_mprintf("%s%s%s", table_name, suffix[0] == 0 ? "" : "$", suffix);
  char *sql = sqlite3_mprintf("CREATE VIRTUAL TABLE \"%w\" USING paimon('%q/%q.db/%q')" MARK, name,
                              m->warehouse, m->database, name);
  const bool made = name != NULL && sql != NULL;
  sqlite3_bind_text(insert, 1, name, -1, sqlite3_free);
  sqlite3_bind_text(insert, 2, sql, -1, sqlite3_free);
  if (!made) {
    return no_memory(err);
  }
  sqlite3_step(insert);
  return host_status(db, sqlite3_reset(insert), err);
}

/* A table is listed under its own name, and then once for each system table. */
static const char *suffix_at(size_t index) {
  return index == 0 ? "" : paimon_system_table_name(index - 1);
}

/* SQLite keeps a schema's tables in at most 64 hash chains, and walks a whole chain for each table
 * that it loads. That is quadratic, and we cannot list fewer names. But it is several times faster
 * if the tables of a chain are listed together, since the chain then stays in the processor's
 * cache. The low five bits of SQLite's hash are the same in all versions that we know, and do not
 * depend on the case of letters. If the hash changes, only speed is lost. */
enum { CHAIN_GROUPS = 32, MANY_TABLES = 100 };

static uint32_t continue_hash(uint32_t hash, const char *text) {
  for (; *text != 0; text++) {
    hash = (hash + (uint8_t)*text) * 0x9E3779B1U;
  }
  return hash;
}

static size_t group_of(const char *table_name, const char *suffix) {
  const uint32_t hash = continue_hash(0, table_name);
  return (suffix[0] == 0 ? hash : continue_hash(continue_hash(hash, "$"), suffix)) % CHAIN_GROUPS;
}

static paimon_status list_tables(sqlite3 *db, sqlite3_stmt *insert, const mount *m,
                                 const paimon_names *tables, paimon_error *err) {
  const size_t table_count = paimon_names_count(tables);
  size_t names_each = 0;
  while (suffix_at(names_each) != NULL) {
    names_each++;
  }
  const size_t count = table_count * names_each;
  uint8_t *groups = calloc(count + 1, 1);
  ALLOCATED(groups);
  for (size_t i = 0; table_count >= MANY_TABLES && i < count; i++) {
    groups[i] =
        (uint8_t)group_of(paimon_names_at(tables, i / names_each), suffix_at(i % names_each));
  }
  paimon_status status = PAIMON_OK;
  for (size_t group = 0; group < CHAIN_GROUPS; group++) {
    for (size_t i = 0; i < count; i++) {
      if (groups[i] == group) {
        STEP(list_table(db, insert, m, paimon_names_at(tables, i / names_each),
                        suffix_at(i % names_each), err));
      }
    }
  }

done:
  free(groups);
  return status;
}

static paimon_status write_listing(sqlite3 *db, const mount *m, const paimon_names *tables,
                                   paimon_error *err) {
  TRY(host_run(db, err, "DELETE FROM \"%w\".sqlite_schema WHERE sql LIKE '%%" MARK "'", m->schema));
  int64_t has_created;
  TRY(host_integers(&has_created, 1, db, err,
                    "SELECT 1 FROM \"%w\".sqlite_schema WHERE rootpage = 0", m->schema));
  char *sql = sqlite3_mprintf("INSERT INTO \"%w\".sqlite_schema VALUES ('table', ?1, ?1, 0, ?2)",
                              m->schema);
  ALLOCATED(sql);
  sqlite3_stmt *insert = NULL;
  paimon_status status = host_status(db, sqlite3_prepare_v2(db, sql, -1, &insert, NULL), err);
  sqlite3_free(sql);
  if (status == PAIMON_OK) {
    status = list_tables(db, insert, m, tables, err);
  }
  sqlite3_finalize(insert);
  /* A table that the user created here keeps its own definition, with its options, until the
   * catalog no longer lists it. */
  if (status == PAIMON_OK && has_created != 0) {
    status =
        host_run(db, err,
                 "DELETE FROM \"%w\".sqlite_schema WHERE rootpage = 0 AND sql NOT LIKE '%%" MARK
                 "' AND name COLLATE NOCASE NOT IN "
                 "(SELECT name FROM \"%w\".sqlite_schema WHERE sql LIKE '%%" MARK "')",
                 m->schema, m->schema);
  }
  /* Of names that differ only in case, or that clash with the user's table, keep the first. */
  paimon_error later;
  const paimon_status cleaned =
      host_run(db, status == PAIMON_OK ? err : &later,
               "DELETE FROM \"%w\".sqlite_schema WHERE sql LIKE '%%" MARK
               "' AND rowid NOT IN "
               "(SELECT min(rowid) FROM \"%w\".sqlite_schema GROUP BY name COLLATE NOCASE)",
               m->schema, m->schema);
  return status != PAIMON_OK ? status : cleaned;
}

/* Lists the tables of `database`, or the databases if that is NULL. */
static paimon_status list_names(paimon_names **out, const connection *c, const char *warehouse,
                                const char *database, paimon_error *err) {
  paimon_catalog *catalog;
  TRY(paimon_catalog_open(&catalog, c->context, warehouse, err));
  const paimon_status status = database == NULL
                                   ? paimon_catalog_list_databases(out, catalog, err)
                                   : paimon_catalog_list_tables(out, catalog, database, err);
  paimon_catalog_free(catalog);
  return status;
}

/* Replaces the schema's list of tables with the current one, and adds their number to `*count`. */
static paimon_status fill_schema(int64_t *count, connection *c, mount *m, paimon_error *err) {
  sqlite3 *db = c->db;
  paimon_names *tables;
  TRY(list_names(&tables, c, m->warehouse, m->database, err));
  *count += (int64_t)paimon_names_count(tables);
  int defensive = 0;
  int writable = 0;
  sqlite3_db_config(db, SQLITE_DBCONFIG_DEFENSIVE, -1, &defensive);
  sqlite3_db_config(db, SQLITE_DBCONFIG_WRITABLE_SCHEMA, -1, &writable);
  sqlite3_db_config(db, SQLITE_DBCONFIG_DEFENSIVE, 0, NULL);
  sqlite3_db_config(db, SQLITE_DBCONFIG_WRITABLE_SCHEMA, 1, NULL);
  const sqlite3_int64 last_rowid = sqlite3_last_insert_rowid(db);
  m->is_being_listed = true;
  const paimon_status status = write_listing(db, m, tables, err);
  m->is_being_listed = false;
  sqlite3_set_last_insert_rowid(db, last_rowid);
  sqlite3_db_config(db, SQLITE_DBCONFIG_WRITABLE_SCHEMA, writable, NULL);
  sqlite3_db_config(db, SQLITE_DBCONFIG_DEFENSIVE, defensive, NULL);
  paimon_names_free(tables);
  return status;
}

static paimon_status attach_schema(sqlite3 *db, const char *schema, paimon_error *err) {
  if (sqlite3_db_filename(db, schema) != NULL) {
    return fail(err, PAIMON_EXISTS, "the schema name '%s' is in use; DETACH it first", schema);
  }
  TRY(host_run(db, err, "ATTACH ':memory:' AS \"%w\"", schema));
  const paimon_status status = schema_guard_add(db, schema, err);
  if (status != PAIMON_OK) {
    paimon_error ignored;
    host_run(db, &ignored, "DETACH \"%w\"", schema);
  }
  return status;
}

/* Finds the database's mount, or attaches an empty schema for it. */
static paimon_status mount_database(mount **out, connection *c, const char *warehouse,
                                    const char *database, paimon_error *err) {
  for (*out = c->mounts; *out != NULL; *out = (*out)->next) {
    if (strcmp((*out)->warehouse, warehouse) == 0 && strcmp((*out)->database, database) == 0) {
      return PAIMON_OK;
    }
  }
  const bool reserved =
      sqlite3_stricmp(database, "main") == 0 || sqlite3_stricmp(database, "temp") == 0;
  mount *m = calloc(1, sizeof *m);
  ALLOCATED(m);
  m->warehouse = sqlite3_mprintf("%s", warehouse);
  m->database = sqlite3_mprintf("%s", database);
  m->schema = sqlite3_mprintf("%s%s", database, reserved ? "_db" : "");
  const paimon_status status = m->warehouse == NULL || m->database == NULL || m->schema == NULL
                                   ? no_memory(err)
                                   : attach_schema(c->db, m->schema, err);
  if (status != PAIMON_OK) {
    mounts_free(m);
    return status;
  }
  m->next = c->mounts;
  *out = c->mounts = m;
  return PAIMON_OK;
}

static paimon_status refuse_absent(const char *warehouse, const paimon_names *databases,
                                   const char *only, paimon_error *err) {
  const bool is_server = paimon_is_catalog_url(warehouse);
  const char *what = is_server ? "database" : "database folder";
  if (paimon_names_count(databases) > 0) {
    return fail(err, PAIMON_NOT_FOUND, "'%s' has no %s %s%s; name one such as '%s'", warehouse,
                what, only, is_server ? "" : ".db", paimon_names_at(databases, 0));
  }
  /* To suggest a better call, find the last component NAME.db of the path, if it has one. */
  const char *suffix = NULL;
  for (const char *at = warehouse; !is_server && (at = strstr(at, ".db")) != NULL; at++) {
    suffix = at[3] == 0 || at[3] == '/' ? at : suffix;
  }
  const char *slash = suffix;
  while (slash != NULL && slash > warehouse && *slash != '/') {
    slash--;
  }
  if (slash != NULL && *slash == '/') {
    return fail(err, PAIMON_NOT_FOUND,
                "'%s' has no database folder: it is a database or lies in one, so try "
                "paimon_attach('%.*s', '%.*s')",
                warehouse, (int)(slash - warehouse), warehouse, (int)(suffix - slash - 1),
                slash + 1);
  }
  return fail(err, PAIMON_NOT_FOUND, "'%s' has no %s %s%s", warehouse, what,
              only != NULL ? only
              : is_server  ? "at all"
                           : "<name>",
              is_server ? "" : ".db");
}

static paimon_status mount_all(int64_t *count, connection *c, const char *warehouse,
                               const paimon_names *databases, const char *only, paimon_error *err) {
  size_t wanted = 0;
  size_t unmounted = 0;
  for (size_t i = 0; i < paimon_names_count(databases); i++) {
    const char *name = paimon_names_at(databases, i);
    if (only == NULL || strcmp(name, only) == 0) {
      wanted++;
      unmounted += is_mounted(c, name) ? 0 : 1;
    }
  }
  if (wanted == 0) {
    return refuse_absent(warehouse, databases, only, err);
  }
  const size_t limit = (size_t)sqlite3_limit(c->db, SQLITE_LIMIT_ATTACHED, -1);
  if (attached_count(c->db) + unmounted > limit && only == NULL) {
    return fail(err, PAIMON_INVALID,
                "'%s' has %zu databases, and SQLite can attach %zu in all; pick one, as in "
                "paimon_attach('%s', '%s')",
                warehouse, wanted, limit, warehouse, paimon_names_at(databases, 0));
  }
  /* Attaching a schema makes SQLite parse the others again, so attach all before filling any. */
  for (int pass = 0; pass < 2; pass++) {
    for (size_t i = 0; i < paimon_names_count(databases); i++) {
      if (only == NULL || strcmp(paimon_names_at(databases, i), only) == 0) {
        mount *m;
        TRY(mount_database(&m, c, warehouse, paimon_names_at(databases, i), err));
        if (pass != 0) {
          TRY(fill_schema(count, c, m, err));
        }
      }
    }
  }
  return PAIMON_OK;
}

/* Makes SQLite reload the schemas, even after a failure, since some may have been filled. */
static paimon_status conclude(sql_call *call, paimon_status status, int64_t count,
                              paimon_error *err) {
  paimon_error later;
  const paimon_status reset =
      connection_reconnect(call->connection, status == PAIMON_OK ? err : &later);
  sqlite3_result_int64(call->context, count);
  return status != PAIMON_OK ? status : reset;
}

void drop_last_slashes(char *location) {
  size_t size = strlen(location);
  while (size > 1 && location[size - 1] == '/' && strchr(":/", location[size - 2]) == NULL) {
    location[--size] = 0;
  }
}

paimon_status attach_function(sql_call *call, paimon_error *err) {
  connection *c = call->connection;
  const char *given = call_text(call, 0);
  const char *only = call_text(call, 1);
  char *warehouse = NULL;
  paimon_names *databases = NULL;
  int64_t count = 0;
  paimon_status status;
  STEP(forget_detached(c, err));
  STEP(resolve_location(&warehouse, given != NULL ? given : "", NULL, err));
  drop_last_slashes(warehouse);
  STEP(list_names(&databases, c, warehouse, NULL, err));
  STEP(mount_all(&count, c, warehouse, databases, only, err));

done:
  paimon_names_free(databases);
  sqlite3_free(warehouse);
  return conclude(call, status, count, err);
}

paimon_status refresh_function(sql_call *call, paimon_error *err) {
  connection *c = call->connection;
  paimon_status status = forget_detached(c, err);
  int64_t count = 0;
  /* A database that fails does not stop the others, and the first failure is reported. */
  for (mount *m = status == PAIMON_OK ? c->mounts : NULL; m != NULL; m = m->next) {
    paimon_error later;
    const paimon_status filled = fill_schema(&count, c, m, status == PAIMON_OK ? err : &later);
    status = status == PAIMON_OK ? filled : status;
  }
  return conclude(call, status, count, err);
}
