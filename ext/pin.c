#include "ext/pin.h"

#include "ext/plan_state.h"

typedef struct watcher {
  sqlite3_vtab base;
  connection *connection;
} watcher;

static void drop_pins(connection *c) {
  for (pin *p = c->pins, *next; p != NULL; p = next) {
    next = p->next;
    plan_states_free(p->states);
    paimon_table_free(p->opened);
    sqlite3_free(p->key);
    free(p);
  }
  c->pins = NULL;
  paimon_context_trim(c->context);
}

void pins_enter(connection *c) {
  if (c->cursor_count++ == 0) {
    c->stats = (scan_stats){0};
    c->last_poll = 0;
  }
  /* A trigger closes its cursors after each firing, so a statement that writes is watched too. If
   * this fails, as under PRAGMA query_only, each statement has its own snapshot. */
  if (!c->watching &&
      (!sqlite3_get_autocommit(c->db) || sqlite3_txn_state(c->db, NULL) == SQLITE_TXN_WRITE)) {
    sqlite3_exec(c->db, "DELETE FROM temp.paimon_transaction WHERE 0", NULL, NULL, NULL);
  }
}

void pins_leave(connection *c) {
  if (--c->cursor_count == 0 && !c->watching) {
    drop_pins(c);
  }
}

void pins_end_transaction(connection *c) {
  c->watching = false;
  if (c->cursor_count == 0) {
    drop_pins(c);
  }
}

static paimon_status open_version(paimon_table **out, const table *t, paimon_option version,
                                  paimon_error *err) {
  const arguments *args = &t->args;
  paimon_option *options = calloc(args->option_count + 1, sizeof *options);
  ALLOCATED(options);
  memcpy(options, args->options, args->option_count * sizeof *options);
  options[args->option_count] = version;
  const paimon_status status =
      paimon_table_open(out, t->connection->context, args->location, options,
                        args->option_count + (version.key != NULL), err);
  free(options);
  return status;
}

static char *make_key(const arguments *args, paimon_option version) {
  sqlite3_str *key = sqlite3_str_new(NULL);
  sqlite3_str_appendf(key, "%Q%Q%Q", args->location, version.key, version.value);
  for (size_t i = 0; i < args->option_count; i++) {
    sqlite3_str_appendf(key, " %Q=%Q", args->options[i].key, args->options[i].value);
  }
  return sqlite3_str_finish(key);
}

paimon_status pin_get(pin **out, table *t, sqlite3_value *version, paimon_error *err) {
  connection *c = t->connection;
  paimon_option chosen = {0};
  if (version != NULL) {
    chosen.key =
        sqlite3_value_type(version) == SQLITE_INTEGER ? "scan.snapshot-id" : "scan.version";
    ALLOCATED(chosen.value = (const char *)sqlite3_value_text(version));
  }
  char *key = make_key(&t->args, chosen);
  ALLOCATED(key);
  for (*out = c->pins; *out != NULL; *out = (*out)->next) {
    if (strcmp((*out)->key, key) == 0) {
      sqlite3_free(key);
      return PAIMON_OK;
    }
  }
  pin *p = calloc(1, sizeof *p);
  const paimon_status status =
      p == NULL ? no_memory(err) : open_version(&p->opened, t, chosen, err);
  if (status != PAIMON_OK) {
    sqlite3_free(key);
    free(p);
    return status;
  }
  t->known_rows = version == NULL ? paimon_table_stored_rows(p->opened) : t->known_rows;
  p->key = key;
  p->next = c->pins;
  *out = c->pins = p;
  return PAIMON_OK;
}

/* ---- temp.paimon_transaction, which has no rows ---- */

static int watcher_connect(sqlite3 *db, void *aux, int argc, const char *const *argv,
                           sqlite3_vtab **out, char **message) {
  (void)argc;
  (void)argv;
  (void)message;
  const int code = sqlite3_declare_vtab(db, "CREATE TABLE x(unused)");
  watcher *w = code == SQLITE_OK ? calloc(1, sizeof *w) : NULL;
  if (w == NULL) {
    return code == SQLITE_OK ? SQLITE_NOMEM : code;
  }
  sqlite3_vtab_config(db, SQLITE_VTAB_DIRECTONLY);
  w->connection = connection_retain(aux);
  *out = &w->base;
  return SQLITE_OK;
}

/* A second function: were xCreate the same as xConnect, the module would be a table of `main`. */
static int watcher_create(sqlite3 *db, void *aux, int argc, const char *const *argv,
                          sqlite3_vtab **out, char **message) {
  return watcher_connect(db, aux, argc, argv, out, message);
}

static int watcher_disconnect(sqlite3_vtab *vtab) {
  connection_release(((watcher *)vtab)->connection);
  free(vtab);
  return SQLITE_OK;
}

static int watcher_begin(sqlite3_vtab *vtab) {
  ((watcher *)vtab)->connection->watching = true;
  return SQLITE_OK;
}

static int watcher_end(sqlite3_vtab *vtab) {
  pins_end_transaction(((watcher *)vtab)->connection);
  return SQLITE_OK;
}

static int watcher_destroy(sqlite3_vtab *vtab) {
  watcher_end(vtab);
  return watcher_disconnect(vtab);
}

static int watcher_plan(sqlite3_vtab *vtab, sqlite3_index_info *info) {
  (void)vtab;
  info->estimatedCost = 1;
  return SQLITE_OK;
}

static int watcher_open(sqlite3_vtab *vtab, sqlite3_vtab_cursor **out) {
  (void)vtab;
  *out = calloc(1, sizeof **out);
  return *out == NULL ? SQLITE_NOMEM : SQLITE_OK;
}

static int watcher_close(sqlite3_vtab_cursor *cursor) {
  free(cursor);
  return SQLITE_OK;
}

static int watcher_filter(sqlite3_vtab_cursor *cursor, int number, const char *text, int argc,
                          sqlite3_value **argv) {
  (void)cursor;
  (void)number;
  (void)text;
  (void)argc;
  (void)argv;
  return SQLITE_OK;
}

static int watcher_eof(sqlite3_vtab_cursor *cursor) {
  (void)cursor;
  return 1;
}

static int watcher_update(sqlite3_vtab *vtab, int argc, sqlite3_value **argv,
                          sqlite3_int64 *rowid) {
  (void)vtab;
  (void)argc;
  (void)argv;
  *rowid = 0;
  return SQLITE_READONLY;
}

int pins_install(connection *c) {
  static const sqlite3_module module = {.xCreate = watcher_create,
                                        .xConnect = watcher_connect,
                                        .xBestIndex = watcher_plan,
                                        .xDisconnect = watcher_disconnect,
                                        .xDestroy = watcher_destroy,
                                        .xOpen = watcher_open,
                                        .xClose = watcher_close,
                                        .xFilter = watcher_filter,
                                        .xEof = watcher_eof,
                                        .xUpdate = watcher_update,
                                        .xBegin = watcher_begin,
                                        .xCommit = watcher_end,
                                        .xRollback = watcher_end};
  const int code = sqlite3_create_module_v2(c->db, "paimon_transaction", &module,
                                            connection_retain(c), connection_release);
  if (code == SQLITE_OK) {
    /* Now, because creating a table in the middle of a statement would abort that statement. */
    sqlite3_exec(
        c->db,
        "CREATE VIRTUAL TABLE IF NOT EXISTS temp.paimon_transaction USING paimon_transaction", NULL,
        NULL, NULL);
  }
  return code;
}
