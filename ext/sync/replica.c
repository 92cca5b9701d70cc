#include "ext/sync/replica.h"

#include "ext/sync/retype.h"
#include "paimonlite/sys/bookmark.h"

/* In version 1, decimals of over 15 digits were plain text. Their shape differs from today's, so
 * the next sync gives such columns their new type. */
enum { STATE_VERSION = 2 };

/* ---- What the table must be ---- */

/* `alias` may be NULL. So is the result's name, if memory has run out. */
static replica_column column_at(const replica *r, size_t position, const char *alias,
                                bool exact_decimals) {
  const paimon_type *row = paimon_table_type(r->source);
  const paimon_type *type = paimon_type_field_type(row, position);
  replica_column column = {
      .position = position,
      .id = paimon_type_field_id(row, position),
      .name = sqlite3_mprintf("%s", alias != NULL ? alias : paimon_type_field_name(row, position)),
      .shown = form_of(type, exact_decimals)};
  /* Times go without their collation, so that the copy can be used without the extension. Text
   * decimals would compare wrongly without theirs. */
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
  paimon_status status = all ? PAIMON_OK : table_map_columns(positions, t, r->source, false, err);
  for (size_t c = 0; status == PAIMON_OK && c < r->count; c++) {
    r->columns[c] = r->declared[c] =
        column_at(r, all ? c : positions[c], all ? NULL : t->aliases[c], t->args.exact_decimals);
    status = r->declared[c].name == NULL ? no_memory(err) : PAIMON_OK;
  }
  free(positions);
  return status;
}

/* SQL cannot tell apart all keys that have NULLs, NaNs, signed zeros or nested values. */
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

paimon_status replica_init(replica *r, const table *t, const paimon_table *source,
                           const char *local, paimon_error *err) {
  *r = (replica){.connection = t->connection,
                 .db = t->connection->db,
                 .source = source,
                 .shard = t->args.shard,
                 .shard_count = t->args.shard_count};
  TRY(split_name(r, local, err));
  TRY(choose_columns(r, t, err));
  TRY(choose_key(r, t, err));
  sqlite3_str *shape = sqlite3_str_new(NULL);
  sqlite3_str_appendf(shape, "%d", (int)r->key_count);
  for (const replica_column *c = r->columns; c < r->columns + r->count; c++) {
    sqlite3_str_appendf(shape, ", %d %Q %s", c->id, c->name, c->type);
  }
  ALLOCATED(r->shape = sqlite3_str_finish(shape));
  return paimon_table_bookmark(&r->bookmark, source, err);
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
}

/* ---- What it is ---- */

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

/* ---- Making it so ---- */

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

/* A column that the last sync left, and the column of the source that it goes on as, if any. */
typedef struct former {
  int64_t id;
  char *name;
  char *type;
  const replica_column *heir;
} former;

typedef struct evolution {
  former *formers;
  size_t count;
  bool *inherits; /* For each of the replica's declared columns. */
} evolution;

static paimon_status load_formers(evolution *e, const replica *r, sqlite3_stmt *statement,
                                  paimon_error *err) {
  int code;
  while ((code = sqlite3_step(statement)) == SQLITE_ROW) {
    former *grown = realloc(e->formers, (e->count + 1) * sizeof *grown);
    ALLOCATED(grown);
    e->formers = grown;
    former *f = &grown[e->count++];
    *f = (former){sqlite3_column_int64(statement, 0),
                  sqlite3_mprintf("%s", sqlite3_column_text(statement, 1)),
                  sqlite3_mprintf("%s", sqlite3_column_text(statement, 2)), NULL};
    ALLOCATED(f->name);
    ALLOCATED(f->type);
  }
  return host_status(r->db, code, err);
}

/* A decimal that changes between a number and text keeps its column. */
static bool needs_new_type(const former *f, const replica_column *column) {
  return form_is_decimal(column->shown) && strcmp(f->type, column->type) != 0 &&
         strcmp(f->type, "INTEGER") != 0 && strcmp(f->type, "BLOB") != 0;
}

static void match(evolution *e, replica *r, bool by_id) {
  for (former *f = e->formers; f < e->formers + e->count; f++) {
    for (size_t c = 0; f->heir == NULL && c < r->count; c++) {
      const replica_column *column = &r->declared[c];
      if (!e->inherits[c] &&
          (by_id ? f->id == column->id : sqlite3_stricmp(f->name, column->name) == 0) &&
          (strcmp(f->type, column->type) == 0 || needs_new_type(f, column))) {
        f->heir = column;
        e->inherits[c] = true;
        r->must_compare |= !by_id;
      }
    }
  }
}

static bool keeps_name(const former *f) {
  return f->heir != NULL && strcmp(f->name, f->heir->name) == 0;
}

static paimon_status settle(const replica *r, const former *f, paimon_error *err) {
  if (f->heir != NULL) {
    return host_run(r->db, err, "ALTER TABLE \"%w\".\"%w\" RENAME paimon_sync_%lld TO \"%w\"",
                    r->schema, r->name, (long long)f->id, f->heir->name);
  }
  paimon_error cause;
  const paimon_status status =
      host_run(r->db, &cause, "ALTER TABLE \"%w\".\"%w\" DROP paimon_sync_%lld", r->schema, r->name,
               (long long)f->id);
  return status == PAIMON_OK
             ? status
             : fail(err, status,
                    "column '%s' is gone or has another type, but cannot be dropped from '%s': %s",
                    f->name, r->name, cause.message);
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
  for (const former *f = e->formers; f < e->formers + e->count; f++) {
    if (f->heir != NULL && needs_new_type(f, f->heir)) {
      columns[count++] =
          (retyped_column){f->name, f->heir->shown,
                           paimon_type_field_type(paimon_table_type(r->source), f->heir->position)};
    }
  }
  r->must_compare |= count > 0;
  const paimon_status status = count > 0 ? rebuild(r, columns, count, guard, err) : PAIMON_OK;
  free(columns);
  return status;
}

/* Names may pass from one column to another, so all that change first step aside. */
static paimon_status alter(replica *r, evolution *e, sqlite3_stmt *guard, paimon_error *err) {
  ALLOCATED(e->inherits = calloc(r->count + 1, sizeof *e->inherits));
  bool shares_ids;
  TRY(paimon_bookmark_shares_ids(&shares_ids, &r->stored, r->source, err));
  r->must_compare |= !shares_ids;
  if (shares_ids) {
    match(e, r, true);
  }
  match(e, r, false);
  TRY(change_types(r, e, guard, err));
  for (const former *f = e->formers; f < e->formers + e->count; f++) {
    TRY(keeps_name(f)
            ? PAIMON_OK
            : host_run(r->db, err, "ALTER TABLE \"%w\".\"%w\" RENAME \"%w\" TO paimon_sync_%lld",
                       r->schema, r->name, f->name, (long long)f->id));
  }
  for (size_t c = 0; c < r->count; c++) {
    const replica_column *column = &r->declared[c];
    if (!e->inherits[c]) {
      r->must_compare |= column->id <= r->stored.highest_field_id;
      TRY(host_run(r->db, err, "ALTER TABLE \"%w\".\"%w\" ADD \"%w\" %s", r->schema, r->name,
                   column->name, column->type));
    }
  }
  for (const former *f = e->formers; f < e->formers + e->count; f++) {
    TRY(keeps_name(f) ? PAIMON_OK : settle(r, f, err));
  }
  return PAIMON_OK;
}

static paimon_status evolve(replica *r, sqlite3_stmt *guard, paimon_error *err) {
  sqlite3_stmt *statement;
  evolution e = {0};
  TRY(host_prepare(&statement, r->db, err,
                   "SELECT field_id, name, type FROM \"%w\".paimon_sync_columns WHERE owner = %Q",
                   r->schema, r->name));
  paimon_status status = load_formers(&e, r, statement, err);
  sqlite3_finalize(statement);
  status = status != PAIMON_OK ? status : alter(r, &e, guard, err);
  for (size_t i = 0; i < e.count; i++) {
    sqlite3_free(e.formers[i].name);
    sqlite3_free(e.formers[i].type);
  }
  free(e.formers);
  free(e.inherits);
  return status;
}

/* Another affinity would change the values that we store. Columns of the user's may be there too.
 */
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

static paimon_status claim(const replica *r, paimon_error *err) {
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
  TRY(!r->exists                     ? create(r, err)
      : r->is_ours && !r->same_shape ? evolve(r, guard, err)
                                     : PAIMON_OK);
  TRY(r->exists && !r->same_shape ? check_columns(r, err) : PAIMON_OK);
  TRY(r->is_ours ? PAIMON_OK : claim(r, err));
  TRY(r->same_shape ? PAIMON_OK : save_columns(r, err));
  return host_run(
      r->db, err,
      "UPDATE \"%w\".paimon_sync_state SET version = %d, snapshot_id = %lld, schema_id = %lld, "
      "highest_field_id = %lld, origin = %lld, digest = %lld, shard = '%d/%d', shape = %Q WHERE "
      "name = %Q",
      r->schema, STATE_VERSION, (long long)b->snapshot_id, (long long)b->schema_id,
      (long long)b->highest_field_id, (long long)b->origin, (long long)b->digest, r->shard,
      r->shard_count, r->shape, r->name);
}
