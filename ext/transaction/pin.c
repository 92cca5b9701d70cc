#include "ext/transaction/pin.h"

#include "ext/cursor/plan_state.h"
#include "ext/table/attach.h"
#include "ext/transaction/writer.h"
#include "paimonlite/sys/definition.h"
#include "paimonlite/sys/planner.h"

#define CREATE_WATCHER \
  "CREATE VIRTUAL TABLE IF NOT EXISTS temp.paimon_transaction USING paimon_transaction"
#define ENLIST_WATCHER "DELETE FROM temp.paimon_transaction WHERE 0"
#define ENLIST_STAND_IN "DELETE FROM main.paimon_transaction_stand_in WHERE 0"

enum { MOST_IDLE_PINS = 16 };

static void pin_free(pin *p) {
  plan_states_free(p->states);
  paimon_table_free(p->opened);
  sqlite3_free(p->key);
  free(p->directory);
  free(p);
}

/* Frees all but the first `kept` of a list. */
static void cut_list(pin **link, size_t kept) {
  for (; kept > 0 && *link != NULL; kept--) {
    link = &(*link)->next;
  }
  for (pin *p; (p = *link) != NULL; pin_free(p)) {
    *link = p->next;
  }
}

/* Keeps nothing but the open table. */
static void make_idle(connection *c, pin *p) {
  plan_states_free(p->states);
  free(p->directory);
  *p = (pin){.next = c->idle_pins, .key = p->key, .opened = p->opened};
  c->idle_pins = p;
}

/* The idle pin with this key, if its table is as it was; otherwise NULL. */
static pin *take_idle(connection *c, const char *key) {
  pin **link = &c->idle_pins;
  while (*link != NULL && strcmp((*link)->key, key) != 0) {
    link = &(*link)->next;
  }
  pin *p = *link;
  if (p == NULL) {
    return NULL;
  }
  *link = p->next;
  if (paimon_table_is_current(p->opened)) {
    return p;
  }
  pin_free(p);
  return NULL;
}

void pins_drop_unused(connection *c) {
  if (c->cursor_count > 0 || c->transaction.participants > 0) {
    return;
  }
  for (pin *p = c->pins, *next; p != NULL; p = next) {
    next = p->next;
    if (p->key != NULL && !p->retired && !p->is_past &&
        paimon_table_directory(p->opened)[0] == '/') {
      make_idle(c, p);
    } else {
      pin_free(p);
    }
  }
  c->pins = NULL;
  int64_t cache = 0;
  paimon_error ignored;
  paimon_context_get(&cache, c->context, "cache", &ignored);
  cut_list(&c->idle_pins, cache > 0 ? MOST_IDLE_PINS : 0);
  paimon_context_trim(c->context);
}

void pins_free(connection *c) {
  cut_list(&c->pins, 0);
  cut_list(&c->idle_pins, 0);
}

bool pin_is_in_use(const pin *p) {
  const plan_state *state = p->states;
  while (state != NULL && state->users == 0) {
    state = state->next;
  }
  return state != NULL;
}

/* Adds a pin, and drops the retired ones that no cursor has. */
static void keep(connection *c, pin *added) {
  for (pin **link = &c->pins; *link != NULL;) {
    pin *p = *link;
    if (!p->retired || pin_is_in_use(p)) {
      link = &p->next;
    } else {
      *link = p->next;
      pin_free(p);
    }
  }
  added->serial = ++c->pin_count;
  added->next = c->pins;
  c->pins = added;
}

/* Has the watcher join the transaction. Until it has been made, a module of `main` stands in that
 * needs no CREATE; but only if `main` has no file, whose write lock this would take. */
static int enlist_watcher(connection *c) {
  const char *file = c->watcher_deferred ? sqlite3_db_filename(c->db, "main") : NULL;
  const bool stands_in = c->watcher_deferred && (file == NULL || file[0] == 0);
  return sqlite3_exec(c->db, stands_in ? ENLIST_STAND_IN : ENLIST_WATCHER, NULL, NULL, NULL);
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
    enlist_watcher(c);
  }
}

/* A query closes its last cursor as it ends. A trigger does so after each firing. */
static bool is_the_only_query_ending(connection *c) {
  sqlite3_stmt *running = host_next_running(c->db, NULL);
  return c->cursor_count == 1 && running != NULL && sqlite3_stmt_readonly(running) &&
         host_next_running(c->db, running) == NULL;
}

void pins_join_transaction(connection *c) {
  /* A table that is made in the middle of a statement aborts that statement. */
  if (c->transaction.participants == 0 && !sqlite3_get_autocommit(c->db) &&
      enlist_watcher(c) == SQLITE_ERROR && is_the_only_query_ending(c)) {
    pins_restore_watcher(c);
  }
}

void pins_leave(connection *c) {
  if (--c->cursor_count == 0) {
    c->gave_long_decimal = false;
    plan_states_end_statement(c);
    c->replan.epoch += c->replan.stage != REPLAN_REQUESTED;
  }
  pins_drop_unused(c);
}

void pins_restore_watcher(connection *c) {
  c->watcher_deferred = false;
  sqlite3_exec(c->db, CREATE_WATCHER, NULL, NULL, NULL);
}

paimon_status pins_watch(connection *c, paimon_error *err) {
  if (c->watching || enlist_watcher(c) == SQLITE_OK) {
    return PAIMON_OK;
  }
  return host_run(c->db, err, CREATE_WATCHER "; " ENLIST_WATCHER);
}

char *true_directory(const char *given) {
  char *resolved = given[0] == '/' ? realpath(given, NULL) : NULL;
  return resolved != NULL ? resolved : strdup(given);
}

bool same_directory(const paimon_table *a, const paimon_table *b) {
  if (strcmp(paimon_table_directory(a), paimon_table_directory(b)) == 0) {
    return true;
  }
  char *names[] = {true_directory(paimon_table_directory(a)),
                   true_directory(paimon_table_directory(b))};
  const bool same = names[0] == NULL || names[1] == NULL || strcmp(names[0], names[1]) == 0;
  free(names[0]);
  free(names[1]);
  return same;
}

void pins_retire(connection *c, const paimon_table *changed) {
  for (pin *p = c->pins; p != NULL; p = p->next) {
    p->retired = p->retired || (p->key != NULL && same_directory(p->opened, changed));
  }
}

paimon_status pin_directory(const char **out, pin *p, paimon_error *err) {
  paimon_error reason;
  if (!p->examined && paimon_table_check_writable(p->opened, &reason) == PAIMON_OK) {
    ALLOCATED(p->directory = true_directory(paimon_table_directory(p->opened)));
  }
  p->examined = true;
  *out = p->directory;
  return PAIMON_OK;
}

const char *pin_options(const pin *p) {
  char *location_end;
  const size_t size = strtoul(p->key, &location_end, 10);
  return location_end + 1 + size;
}

static char *make_key(const arguments *args, paimon_option version) {
  sqlite3_str *key = sqlite3_str_new(NULL);
  sqlite3_str_appendf(key, "%d:%s%Q%Q", (int)strlen(args->location), args->location, version.key,
                      version.value);
  /* This counts as an option, so that rows for a catalog never join a write to the bare path. */
  sqlite3_str_appendall(key, paimon_is_catalog_url(args->location) ? " catalog" : "");
  for (size_t i = 0; i < args->option_count; i++) {
    sqlite3_str_appendf(key, " %Q=%Q", args->options[i].key, args->options[i].value);
  }
  return sqlite3_str_finish(key);
}

/* JavaScript binds every number as a REAL. */
static bool is_whole_number(sqlite3_value *value) {
  const int type = sqlite3_value_type(value);
  return type == SQLITE_INTEGER || (type == SQLITE_FLOAT && sqlite3_value_double(value) ==
                                                                (double)sqlite3_value_int64(value));
}

paimon_status pin_get_committed(pin **out, table *t, sqlite3_value *version, paimon_error *err) {
  connection *c = t->connection;
  paimon_option chosen = {0};
  char id[24];
  if (version != NULL && is_whole_number(version)) {
    sqlite3_snprintf(sizeof id, id, "%lld", sqlite3_value_int64(version));
    chosen = (paimon_option){"scan.snapshot-id", id};
  } else if (version != NULL) {
    chosen.key = "scan.version";
    ALLOCATED(chosen.value = (const char *)sqlite3_value_text(version));
  }
  char *key = make_key(&t->args, chosen);
  ALLOCATED(key);
  for (*out = c->pins; *out != NULL; *out = (*out)->next) {
    if (!(*out)->retired && (*out)->key != NULL && strcmp((*out)->key, key) == 0) {
      sqlite3_free(key);
      return PAIMON_OK;
    }
  }
  pin *p = take_idle(c, key);
  if (p == NULL) {
    p = calloc(1, sizeof *p);
    const paimon_status status =
        p == NULL ? no_memory(err) : table_open(&p->opened, t, (opening){.version = chosen}, err);
    if (status != PAIMON_OK) {
      sqlite3_free(key);
      free(p);
      return status;
    }
  }
  sqlite3_free(p->key);
  t->known_rows = version == NULL ? paimon_table_stored_rows(p->opened) : t->known_rows;
  p->key = key;
  p->is_past = version != NULL;
  keep(c, p);
  *out = p;
  return PAIMON_OK;
}

/* A view gets a pin of its own, so that no join index or plan outlives the rows that it knows. */
static paimon_status renew_view(writer *w, paimon_error *err) {
  pin *p = calloc(1, sizeof *p);
  ALLOCATED(p);
  const paimon_status status = paimon_write_view(&p->opened, w->write, err);
  if (status != PAIMON_OK || (w->view != NULL && w->view->opened == p->opened)) {
    pin_free(p);
    return status;
  }
  if (w->view != NULL) {
    w->view->retired = true;
  }
  keep(w->connection, p);
  w->view = p;
  return PAIMON_OK;
}

paimon_status pin_get(pin **out, table *t, sqlite3_value *version, paimon_error *err) {
  writer *w;
  TRY(pin_get_committed(out, t, version, err));
  TRY(writer_find(&w, t->connection, *out, err));
  if (w != NULL && !writer_shows_old_rows(w)) {
    TRY(writer_flush(w, err));
    TRY(w->view == NULL || w->changed_since_view ? renew_view(w, err) : PAIMON_OK);
    w->changed_since_view = false;
    *out = w->view;
    t->known_rows = paimon_table_stored_rows(w->view->opened);
  }
  return PAIMON_OK;
}

/* ---- temp.paimon_transaction, which has no rows ---- */

static int watcher_connect(sqlite3 *db, void *aux, int argc, const char *const *argv,
                           sqlite3_vtab **out, char **message) {
  (void)argc;
  (void)argv;
  (void)message;
  const int code = sqlite3_declare_vtab(db, "CREATE TABLE x(unused)");
  participant *w = code == SQLITE_OK ? calloc(1, sizeof *w) : NULL;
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
  const int code = watcher_connect(db, aux, argc, argv, out, message);
  /* It takes part with no call to xBegin, and hears nothing of the savepoints around it. */
  return code != SQLITE_OK ? code : transaction_begin(*out);
}

static int watcher_disconnect(sqlite3_vtab *vtab) {
  participant *w = (participant *)vtab;
  w->connection->watching &= !w->joined;
  transaction_leave(w);
  connection_release(w->connection);
  free(vtab);
  return SQLITE_OK;
}

static int watcher_begin(sqlite3_vtab *vtab) {
  ((participant *)vtab)->connection->watching = true;
  return transaction_begin(vtab);
}

static int watcher_commit(sqlite3_vtab *vtab) {
  ((participant *)vtab)->connection->watching = false;
  return transaction_commit(vtab);
}

static int watcher_rollback(sqlite3_vtab *vtab) {
  ((participant *)vtab)->connection->watching = false;
  return transaction_rollback(vtab);
}

static int watcher_destroy(sqlite3_vtab *vtab) {
  const participant *w = (participant *)vtab;
  return transaction_is_pending(&w->connection->transaction) ? SQLITE_LOCKED
                                                             : watcher_disconnect(vtab);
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

#define WATCHER_MODULE(create)                                                                     \
  {                                                                                                \
    .iVersion = 2, .xCreate = (create), .xConnect = watcher_connect, .xBestIndex = watcher_plan,   \
    .xDisconnect = watcher_disconnect, .xDestroy = watcher_destroy, .xOpen = watcher_open,         \
    .xClose = watcher_close, .xFilter = watcher_filter, .xEof = watcher_eof,                       \
    .xUpdate = watcher_update, .xBegin = watcher_begin, .xSync = transaction_sync,                 \
    .xCommit = watcher_commit, .xRollback = watcher_rollback, .xSavepoint = transaction_savepoint, \
    .xRelease = transaction_release, .xRollbackTo = transaction_rollback_to                        \
  }

int pins_install(connection *c) {
  static const sqlite3_module module = WATCHER_MODULE(watcher_create);
  static const sqlite3_module stand_in = WATCHER_MODULE(NULL);
  int code = sqlite3_create_module_v2(c->db, "paimon_transaction", &module, connection_retain(c),
                                      connection_release);
  if (code == SQLITE_OK) {
    code = sqlite3_create_module_v2(c->db, "paimon_transaction_stand_in", &stand_in,
                                    connection_retain(c), connection_release);
  }
  if (code != SQLITE_OK) {
    return code;
  }
  /* The watcher is made early, because creating a table in the middle of a statement would abort
   * that statement. But any table fixes the encoding of a new database, so there it waits for the
   * first Paimon table. */
  int64_t schema_version = 0;
  paimon_error ignored;
  host_integers(&schema_version, 1, c->db, &ignored, "PRAGMA main.schema_version");
  c->watcher_deferred = true;
  if (schema_version != 0) {
    pins_restore_watcher(c);
  }
  return SQLITE_OK;
}
