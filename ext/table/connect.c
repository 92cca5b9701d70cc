/* The callbacks through which SQLite creates, connects, disconnects and drops a Paimon table. */
#include "ext/module.h"
#include "ext/table/attach.h"
#include "ext/table/create.h"
#include "ext/table/location.h"
#include "ext/transaction/writer.h"

static paimon_status open_and_declare(creation **made, table *t, const char *database_file,
                                      int count, const char *const *texts, bool creating,
                                      paimon_error *err) {
  TRY(arguments_parse(&t->args, database_file, count, texts, err));
  TRY(watcher_prepare_for_table(t->connection, creating, err));
  TRY(create_or_open(made, t, creating, err));
  t->known_rows = paimon_table_stored_rows(t->declared);
  return declare_columns(t, err);
}

/* Whether this connection created or attached the table, so that views and triggers may use it.
 * With `creating`, it records the table. Only a schema with no file is asked about, but that alone
 * earns no trust: sqlite3_deserialize can load someone else's database into memory. */
static bool is_made_here(connection *c, const char *schema, const char *location, bool creating) {
  for (const text_list *item = c->created; item != NULL; item = item->next) {
    if (strcmp(item->text, schema) == 0 && strcmp(item->text + strlen(schema) + 1, location) == 0) {
      return true;
    }
  }
  const size_t sizes[] = {strlen(schema) + 1, strlen(location) + 1};
  text_list *item = creating ? malloc(sizeof *item + sizes[0] + sizes[1]) : NULL;
  if (item != NULL) {
    memcpy(item->text, schema, sizes[0]);
    memcpy(item->text + sizes[0], location, sizes[1]);
    item->next = c->created;
    c->created = item;
  }
  return creating || is_mounted(c, schema);
}

void table_declare_trust(connection *c, const char *schema, const char *origin, bool creating) {
  const bool trusted = c->trust_schema || (!host_schema_has_file(c->db, schema) && origin != NULL &&
                                           is_made_here(c, schema, origin, creating));
  sqlite3_vtab_config(c->db, trusted ? SQLITE_VTAB_INNOCUOUS : SQLITE_VTAB_DIRECTONLY);
}

static paimon_status set_up(creation **made, table *t, int argc, const char *const *argv,
                            bool creating, paimon_error *err) {
  connection *c = t->connection;
  const char *file = sqlite3_db_filename(c->db, argv[1]);
  ALLOCATED(t->schema = sqlite3_mprintf("%s", argv[1]));
  ALLOCATED(t->name = sqlite3_mprintf("%s", argv[2]));
  const paimon_status status = open_and_declare(made, t, file, argc - 3, argv + 3, creating, err);
  if (status != PAIMON_OK && (creating || status == PAIMON_NO_MEMORY)) {
    return status;
  }
  if (status != PAIMON_OK) {
    /* A table that fails to connect cannot even be dropped. So we connect with a dummy column, and
     * fail its queries instead. */
    t->failure = *err;
    paimon_table_free(t->declared);
    t->declared = NULL;
    TRY(host_status(c->db, sqlite3_declare_vtab(c->db, "CREATE TABLE x(unavailable)"), err));
  }
  table_declare_trust(c, argv[1], t->args.location, creating);
  sqlite3_vtab_config(c->db, SQLITE_VTAB_CONSTRAINT_SUPPORT, 1);
  return PAIMON_OK;
}

static int construct(connection *c, int argc, const char *const *argv, bool creating,
                     sqlite3_vtab **out, char **message) {
  table *t = calloc(1, sizeof *t);
  if (t == NULL) {
    return SQLITE_NOMEM;
  }
  t->connection = connection_retain(c);
  paimon_error err;
  creation *made = NULL;
  const paimon_status status = set_up(&made, t, argc, argv, creating, &err);
  if (status != PAIMON_OK) {
    creation_undo(made, c);
    table_disconnect(&t->base);
    *message = sqlite3_mprintf("%s", err.message);
    return result_code(status);
  }
  if (creating) {
    transaction_begin(&t->base); /* A new table joins the transaction without a call to xBegin. */
  }
  if (made != NULL) {
    made->depth = c->transaction.depth;
    made->next = c->transaction.creations;
    c->transaction.creations = made;
  }
  *out = &t->base;
  return SQLITE_OK;
}

int table_create(sqlite3 *db, void *aux, int argc, const char *const *argv, sqlite3_vtab **out,
                 char **message) {
  (void)db;
  return construct(aux, argc, argv, true, out, message);
}

int table_connect(sqlite3 *db, void *aux, int argc, const char *const *argv, sqlite3_vtab **out,
                  char **message) {
  (void)db;
  return construct(aux, argc, argv, false, out, message);
}

int table_disconnect(sqlite3_vtab *vtab) {
  table *t = (table *)vtab;
  transaction_leave(&t->member);
  paimon_table_free(t->declared);
  arguments_release(&t->args);
  sqlite3_free(t->name);
  sqlite3_free(t->schema);
  for (size_t c = 0; t->aliases != NULL && c < t->column_count; c++) {
    sqlite3_free(t->aliases[c]);
  }
  free(t->aliases);
  free(t->columns);
  free(t->sources);
  long_numbers_release(&t->numbers);
  text_pool_release(&t->texts);
  connection_release(t->connection);
  free(t);
  return SQLITE_OK;
}

/* SQLite calls no transaction hooks on a dropped table. So while work is uncommitted, we refuse to
 * drop a table that was written to, or the last table whose hooks could commit that work. */
int table_destroy(sqlite3_vtab *vtab) {
  const table *t = (table *)vtab;
  const transaction *x = &t->connection->transaction;
  bool pending = t->joined && x->participants == 1 && transaction_is_pending(x);
  for (const writer *w = x->writers; w != NULL && t->declared != NULL; w = w->next) {
    pending = pending || same_directory(w->base, t->declared);
  }
  return pending ? SQLITE_LOCKED : table_disconnect(vtab);
}

int table_begin(sqlite3_vtab *vtab) {
  paimon_error err;
  const paimon_status status = table_check_writable((table *)vtab, &err);
  return status == PAIMON_OK ? transaction_begin(vtab) : report_to_table(vtab, status, &err);
}
