#include "ext/sync/replica.h"

#include "ext/sync/retype.h"
#include "paimonlite/sys/bookmark.h"

/* The format of paimon_sync_state. A copy made under version 1 has long decimals as text. It needs
 * no special code: its `shape` differs from the one we compute, so the next sync retypes them. */
enum { STATE_VERSION = 2 };

/* ---- The columns and the key that the copy needs ---- */

/* `alias` may be NULL. The result's name is NULL if memory has run out. */
static replica_column column_at(const replica *r, size_t position, const char *alias,
                                bool exact_decimals) {
  const paimon_type *row = paimon_table_type(r->source);
  const paimon_type *type = paimon_type_field_type(row, position);
  replica_column column = {
      .position = position,
      .id = paimon_type_field_id(row, position),
      .name = sqlite3_mprintf("%s", alias != NULL ? alias : paimon_type_field_name(row, position)),
      .shown = form_of(type, exact_decimals)};
  /* Times are declared without their collation, so that the copy can be used without the extension.
   * Decimals that are kept as text need theirs to compare correctly. */
  sqlite3_snprintf(sizeof column.type, column.type, "%s%s", form_declaration(column.shown),
                   form_is_decimal(column.shown) ? form_collation(column.shown) : "");
  return column;
}

static paimon_status choose_columns(replica *r, const table *t, paimon_error *err) {
  const bool all = t->args.columns == NULL;
  r->count = all ? paimon_type_field_count(paimon_table_type(r->source)) : t->column_count;
  ALLOCATED(r->declared = calloc(r->count + 1, sizeof *r->declared));
  ALLOCATED(r->columns = calloc(r->count + 1, sizeof *r->columns));
  size_t *positions = calloc(r->count + 1, sizeof *positions);
  ALLOCATED(positions);
  paimon_status status = PAIMON_OK;
  if (!all) {
    STEP(table_map_columns(positions, t, r->source, false, err));
  }
  for (size_t c = 0; c < r->count; c++) {
    r->columns[c] = r->declared[c] =
        column_at(r, all ? c : positions[c], all ? NULL : t->aliases[c], t->args.exact_decimals);
    if (r->declared[c].name == NULL) {
      STEP(no_memory(err));
    }
  }

done:
  free(positions);
  return status;
}

/* Whether the copy can use a key column of this type. With NULLs, NaNs, signed zeros or nested
 * values, two keys may differ in Paimon but not in SQL. */
static bool serves_as_key(const paimon_type *type) {
  const form shown = form_of(type, true);
  return !paimon_type_nullable(type) && shown != FORM_REAL && shown != FORM_JSON;
}

static paimon_status choose_key(replica *r, const table *t, paimon_error *err) {
  const paimon_type *row = paimon_table_type(r->source);
  const size_t *key;
  const size_t count = paimon_table_key(r->source, PAIMON_PRIMARY_KEY, &key);
  for (size_t k = 0; k < count; k++) {
    if (!serves_as_key(paimon_type_field_type(row, key[k]))) {
      return PAIMON_OK;
    }
  }
  for (; r->key_count < count; r->key_count++) {
    size_t c = r->key_count;
    while (c < r->count && r->columns[c].position != key[r->key_count]) {
      c++;
    }
    if (c == r->count) {
      return fail(err, PAIMON_INVALID,
                  "paimon_sync needs the key column '%s' among the columns of '%s'",
                  paimon_type_field_name(row, key[r->key_count]), t->name);
    }
    const replica_column displaced = r->columns[r->key_count];
    r->columns[r->key_count] = r->columns[c];
    r->columns[c] = displaced;
  }
  return PAIMON_OK;
}

/* Splits "schema.table". If there is no such schema, the whole text is a name in `main`. */
static paimon_status split_name(replica *r, const char *local, paimon_error *err) {
  if (local == NULL || local[0] == 0) {
    return fail(err, PAIMON_INVALID, "give the name of the local table, as text");
  }
  const char *dot = strchr(local, '.');
  if (dot != NULL) {
    ALLOCATED(r->schema = sqlite3_mprintf("%.*s", (int)(dot - local), local));
  }
  if (dot == NULL || sqlite3_txn_state(r->db, r->schema) < 0) {
    sqlite3_free(r->schema);
    ALLOCATED(r->schema = sqlite3_mprintf("main"));
    dot = NULL;
  }
  ALLOCATED(r->name = sqlite3_mprintf("%s", dot == NULL ? local : dot + 1));
  return sqlite3_strnicmp(r->name, "paimon_sync_", (int)strlen("paimon_sync_")) != 0
             ? PAIMON_OK
             : fail(err, PAIMON_INVALID, "names like '%s' are kept for the state of paimon_sync",
                    r->name);
}

static paimon_status describe_shape(replica *r, paimon_error *err) {
  sqlite3_str *shape = sqlite3_str_new(NULL);
  sqlite3_str_appendf(shape, "%d", (int)r->key_count);
  for (const replica_column *c = r->columns; c < r->columns + r->count; c++) {
    sqlite3_str_appendf(shape, ", %d %Q %s", c->id, c->name, c->type);
  }
  ALLOCATED(r->shape = sqlite3_str_finish(shape));
  return PAIMON_OK;
}

paimon_status replica_init(replica *r, const table *t, const paimon_table *source,
                           const char *local, paimon_error *err) {
  *r = (replica){.connection = t->connection,
                 .db = t->connection->db,
                 .source = source,
                 .shard = t->args.shard,
                 .shard_count = t->args.shard_count};
  paimon_status status;
  STEP(split_name(r, local, err));
  STEP(choose_columns(r, t, err));
  STEP(choose_key(r, t, err));
  STEP(describe_shape(r, err));
  STEP(paimon_table_bookmark(&r->bookmark, source, err));
  return PAIMON_OK;

done:
  replica_release(r);
  return status;
}

void replica_release(replica *r) {
  sqlite3_free(r->schema);
  sqlite3_free(r->name);
  sqlite3_free(r->shape);
  for (size_t c = 0; r->declared != NULL && c < r->count; c++) {
    sqlite3_free(r->declared[c].name);
  }
  free(r->declared);
  free(r->columns);
  *r = (replica){0};
}

/* ---- Inspecting the existing table ---- */

static paimon_status read_state(replica *r, paimon_error *err) {
  int64_t found[8];
  TRY(host_integers(found, 1, r->db, err,
                    "SELECT 1 FROM \"%w\".sqlite_master WHERE name = 'paimon_sync_state'",
                    r->schema));
  if (found[0] == 0) {
    return PAIMON_OK;
  }
  TRY(host_integers(found, 1, r->db, err,
                    "SELECT version FROM \"%w\".paimon_sync_state WHERE name = %Q", r->schema,
                    r->name));
  if (found[0] > STATE_VERSION) {
    return fail(err, PAIMON_UNSUPPORTED,
                "the state of '%s' has version %lld; this paimon_sync knows version %d", r->name,
                (long long)found[0], STATE_VERSION);
  }
  TRY(host_integers(found, COUNT(found), r->db, err,
                    "SELECT origin, snapshot_id, schema_id, highest_field_id, digest, 1, shape = "
                    "%Q, shard != '%d/%d' "
                    "FROM \"%w\".paimon_sync_state AS s JOIN \"%w\".sqlite_master AS m "
                    "ON m.name = marker AND s.name = m.tbl_name WHERE s.name = %Q",
                    r->shape, r->shard, r->shard_count, r->schema, r->schema, r->name));
  r->stored = (paimon_bookmark){found[0], found[1], found[2], found[3], found[4]};
  r->is_ours = found[5] != 0;
  r->same_shape = found[6] != 0;
  r->must_compare = found[7] != 0;
  return PAIMON_OK;
}

paimon_status replica_inspect(replica *r, paimon_error *err) {
  int64_t found[2];
  TRY(host_integers(found, 2, r->db, err,
                    "SELECT 1, type = 'table' AND rootpage > 0 FROM \"%w\".sqlite_master "
                    "WHERE type != 'trigger' AND name = %Q COLLATE NOCASE",
                    r->schema, r->name));
  r->exists = found[0] != 0;
  r->is_empty = true;
  r->is_ours = r->same_shape = false;
  if (!r->exists) {
    return PAIMON_OK;
  }
  if (found[1] == 0) {
    return fail(err, PAIMON_INVALID, "paimon_sync fills an ordinary table, which '%s' is not",
                r->name);
  }
  TRY(host_integers(found, 1, r->db, err, "SELECT 1 FROM \"%w\".\"%w\" LIMIT 1", r->schema,
                    r->name));
  r->is_empty = found[0] == 0;
  TRY(read_state(r, err));
  return r->is_ours || r->is_empty
             ? PAIMON_OK
             : fail(err, PAIMON_INVALID, "'%s' is not empty, and paimon_sync did not make it",
                    r->name);
}

bool replica_is_current(const replica *r) {
  return r->is_ours && r->same_shape && !r->is_empty && !r->must_compare &&
         r->bookmark.digest != 0 && memcmp(&r->stored, &r->bookmark, sizeof r->stored) == 0;
}

/* ---- Creating and altering the table ---- */

paimon_status replica_create_state(const replica *r, paimon_error *err) {
  return host_run(
      r->db, err,
      "CREATE TABLE IF NOT EXISTS \"%w\".paimon_sync_state(name TEXT COLLATE NOCASE PRIMARY KEY, "
      "version INTEGER, snapshot_id INTEGER, schema_id INTEGER, highest_field_id INTEGER, "
      "origin INTEGER, digest INTEGER, shard TEXT, shape TEXT, marker TEXT); "
      "CREATE TABLE IF NOT EXISTS \"%w\".paimon_sync_columns(owner TEXT COLLATE NOCASE, "
      "field_id INTEGER, name TEXT, type TEXT, PRIMARY KEY (owner, field_id))",
      r->schema, r->schema);
}

static paimon_status create(const replica *r, paimon_error *err) {
  sqlite3_str *text = sqlite3_str_new(r->db);
  for (size_t c = 0; c < r->count; c++) {
    sqlite3_str_appendf(text, "%s\"%w\" %s", c == 0 ? "" : ", ", r->declared[c].name,
                        r->declared[c].type);
  }
  for (size_t k = 0; k < r->key_count; k++) {
    sqlite3_str_appendf(text, ", %s\"%w\"%s", k == 0 ? "PRIMARY KEY (" : "", r->columns[k].name,
                        k + 1 == r->key_count ? ")" : "");
  }
  char *definition = sqlite3_str_finish(text);
  ALLOCATED(definition);
  const paimon_status status =
      host_run(r->db, err, "CREATE TABLE \"%w\".\"%w\"(%s)", r->schema, r->name, definition);
  sqlite3_free(definition);
  return status;
}

/* A column as the last sync left it, and the column of the source that matches it now, if any. */
typedef struct old_column {
  int64_t id;
  char *name;
  char *type;
  const replica_column *match;
} old_column;

typedef struct evolution {
  old_column *old_columns;
  size_t count;
  bool *is_matched; /* For each of the replica's declared columns, whether an old one matches. */
} evolution;

static paimon_status load_old_columns(evolution *e, const replica *r, sqlite3_stmt *statement,
                                      paimon_error *err) {
  int code;
  while ((code = sqlite3_step(statement)) == SQLITE_ROW) {
    old_column *grown = realloc(e->old_columns, (e->count + 1) * sizeof *grown);
    ALLOCATED(grown);
    e->old_columns = grown;
    old_column *old = &grown[e->count++];
    *old = (old_column){sqlite3_column_int64(statement, 0),
                        sqlite3_mprintf("%s", sqlite3_column_text(statement, 1)),
                        sqlite3_mprintf("%s", sqlite3_column_text(statement, 2)), NULL};
    ALLOCATED(old->name);
    ALLOCATED(old->type);
  }
  return host_status(r->db, code, err);
}

/* Whether the column is a decimal that changes between a number and text; see retype.h. */
static bool needs_new_type(const old_column *old, const replica_column *column) {
  return form_is_decimal(column->shown) && strcmp(old->type, column->type) != 0 &&
         strcmp(old->type, "INTEGER") != 0 && strcmp(old->type, "BLOB") != 0;
}

static void match_columns(evolution *e, replica *r, bool by_id) {
  for (old_column *old = e->old_columns; old < e->old_columns + e->count; old++) {
    for (size_t c = 0; old->match == NULL && c < r->count; c++) {
      const replica_column *column = &r->declared[c];
      if (!e->is_matched[c] &&
          (by_id ? old->id == column->id : sqlite3_stricmp(old->name, column->name) == 0) &&
          (strcmp(old->type, column->type) == 0 || needs_new_type(old, column))) {
        old->match = column;
        e->is_matched[c] = true;
        r->must_compare |= !by_id;
      }
    }
  }
}

static bool keeps_name(const old_column *old) {
  return old->match != NULL && strcmp(old->name, old->match->name) == 0;
}

static paimon_status rename_or_drop(const replica *r, const old_column *old, paimon_error *err) {
  if (old->match != NULL) {
    return host_run(r->db, err, "ALTER TABLE \"%w\".\"%w\" RENAME paimon_sync_%lld TO \"%w\"",
                    r->schema, r->name, (long long)old->id, old->match->name);
  }
  paimon_error cause;
  const paimon_status status =
      host_run(r->db, &cause, "ALTER TABLE \"%w\".\"%w\" DROP paimon_sync_%lld", r->schema, r->name,
               (long long)old->id);
  return status == PAIMON_OK
             ? status
             : fail(err, status,
                    "column '%s' is gone or has another type, but cannot be dropped from '%s': %s",
                    old->name, r->name, cause.message);
}

static paimon_status rebuild(const replica *r, const retyped_column *columns, size_t count,
                             sqlite3_stmt *guard, paimon_error *err) {
  TRY(host_status(r->db, sqlite3_reset(guard), err));
  paimon_error cause;
  const paimon_status status = retype_columns(r->db, r->schema, r->name, columns, count, &cause);
  if (status != PAIMON_OK) {
    return fail(err, status, "cannot give column '%s' of '%s' its new type: %s%s", columns[0].name,
                r->name, cause.message,
                strstr(cause.message, "locked") != NULL
                    ? "; call paimon_sync once in a SELECT of its own, with no other query open"
                    : "; to keep it as text, open the source with decimals=text");
  }
  return host_status(r->db, sqlite3_step(guard), err);
}

static paimon_status change_types(replica *r, const evolution *e, sqlite3_stmt *guard,
                                  paimon_error *err) {
  retyped_column *columns = calloc(e->count + 1, sizeof *columns);
  ALLOCATED(columns);
  size_t count = 0;
  for (const old_column *old = e->old_columns; old < e->old_columns + e->count; old++) {
    if (old->match != NULL && needs_new_type(old, old->match)) {
      columns[count++] = (retyped_column){
          old->name, old->match->shown,
          paimon_type_field_type(paimon_table_type(r->source), old->match->position)};
    }
  }
  r->must_compare |= count > 0;
  const paimon_status status = count > 0 ? rebuild(r, columns, count, guard, err) : PAIMON_OK;
  free(columns);
  return status;
}

/* A name may pass from one column to another. So every column that is to be renamed or dropped
 * first gets a temporary name. */
static paimon_status alter(replica *r, evolution *e, sqlite3_stmt *guard, paimon_error *err) {
  ALLOCATED(e->is_matched = calloc(r->count + 1, sizeof *e->is_matched));
  bool shares_ids;
  TRY(paimon_bookmark_shares_ids(&shares_ids, &r->stored, r->source, err));
  r->must_compare |= !shares_ids;
  if (shares_ids) {
    match_columns(e, r, true);
  }
  match_columns(e, r, false);
  TRY(change_types(r, e, guard, err));
  for (const old_column *old = e->old_columns; old < e->old_columns + e->count; old++) {
    if (!keeps_name(old)) {
      TRY(host_run(r->db, err, "ALTER TABLE \"%w\".\"%w\" RENAME \"%w\" TO paimon_sync_%lld",
                   r->schema, r->name, old->name, (long long)old->id));
    }
  }
  for (size_t c = 0; c < r->count; c++) {
    const replica_column *column = &r->declared[c];
    if (!e->is_matched[c]) {
      r->must_compare |= column->id <= r->stored.highest_field_id;
      TRY(host_run(r->db, err, "ALTER TABLE \"%w\".\"%w\" ADD \"%w\" %s", r->schema, r->name,
                   column->name, column->type));
    }
  }
  for (const old_column *old = e->old_columns; old < e->old_columns + e->count; old++) {
    if (!keeps_name(old)) {
      TRY(rename_or_drop(r, old, err));
    }
  }
  return PAIMON_OK;
}

static paimon_status evolve(replica *r, sqlite3_stmt *guard, paimon_error *err) {
  sqlite3_stmt *statement;
  evolution e = {0};
  TRY(host_prepare(&statement, r->db, err,
                   "SELECT field_id, name, type FROM \"%w\".paimon_sync_columns WHERE owner = %Q",
                   r->schema, r->name));
  paimon_status status = load_old_columns(&e, r, statement, err);
  sqlite3_finalize(statement);
  if (status == PAIMON_OK) {
    status = alter(r, &e, guard, err);
  }
  for (size_t i = 0; i < e.count; i++) {
    sqlite3_free(e.old_columns[i].name);
    sqlite3_free(e.old_columns[i].type);
  }
  free(e.old_columns);
  free(e.is_matched);
  return status;
}

/* Checks that the table has our columns with our types, since another affinity would change the
 * values that we store. The table may have further columns that the user has added. */
static paimon_status check_columns(const replica *r, paimon_error *err) {
  int64_t found[2];
  TRY(host_integers(found, 1, r->db, err, "SELECT max(pk) FROM pragma_table_info(%Q, %Q)", r->name,
                    r->schema));
  bool same_key = (size_t)found[0] == r->key_count;
  for (size_t c = 0; c < r->count; c++) {
    const char *type = form_declaration(r->columns[c].shown);
    TRY(host_integers(
        found, 2, r->db, err,
        "SELECT upper(type) = %Q, pk FROM pragma_table_info(%Q, %Q) WHERE name = %Q COLLATE NOCASE",
        type, r->name, r->schema, r->columns[c].name));
    if (found[0] == 0) {
      return fail(err, PAIMON_INVALID,
                  "'%s' lacks the column \"%s\" %s; drop the table, and paimon_sync makes it anew",
                  r->name, r->columns[c].name, type);
    }
    same_key &= (found[1] != 0) == (c < r->key_count);
  }
  return same_key ? PAIMON_OK
                  : fail(err, PAIMON_INVALID,
                         "'%s' has another primary key than its source; drop it, and paimon_sync "
                         "makes it anew",
                         r->name);
}

static paimon_status save_columns(const replica *r, paimon_error *err) {
  TRY(host_run(r->db, err, "DELETE FROM \"%w\".paimon_sync_columns WHERE owner = %Q", r->schema,
               r->name));
  for (const replica_column *c = r->declared; c < r->declared + r->count; c++) {
    TRY(host_run(r->db, err, "INSERT INTO \"%w\".paimon_sync_columns VALUES (%Q, %d, %Q, %Q)",
                 r->schema, r->name, c->id, c->name, c->type));
  }
  return PAIMON_OK;
}

/* Creates the marker index, and the row of paimon_sync_state that names it. */
static paimon_status mark_as_ours(const replica *r, paimon_error *err) {
  sqlite3_uint64 serial;
  sqlite3_randomness(sizeof serial, &serial);
  return host_run(
      r->db, err,
      "CREATE INDEX \"%w\".paimon_sync_%llx ON \"%w\"(0) WHERE 0; "
      "REPLACE INTO \"%w\".paimon_sync_state(name, marker) VALUES (%Q, 'paimon_sync_%llx')",
      r->schema, serial, r->name, r->schema, r->name, serial);
}

paimon_status replica_prepare(replica *r, sqlite3_stmt *guard, paimon_error *err) {
  const paimon_bookmark *b = &r->bookmark;
  if (!r->exists) {
    TRY(create(r, err));
  } else if (!r->same_shape) {
    if (r->is_ours) {
      TRY(evolve(r, guard, err));
    }
    TRY(check_columns(r, err));
  }
  if (!r->is_ours) {
    TRY(mark_as_ours(r, err));
  }
  if (!r->same_shape) {
    TRY(save_columns(r, err));
  }
  return host_run(
      r->db, err,
      "UPDATE \"%w\".paimon_sync_state SET version = %d, snapshot_id = %lld, schema_id = %lld, "
      "highest_field_id = %lld, origin = %lld, digest = %lld, shard = '%d/%d', shape = %Q WHERE "
      "name = %Q",
      r->schema, STATE_VERSION, (long long)b->snapshot_id, (long long)b->schema_id,
      (long long)b->highest_field_id, (long long)b->origin, (long long)b->digest, r->shard,
      r->shard_count, r->shape, r->name);
}
