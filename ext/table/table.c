#include "ext/table/table.h"

#include "ext/table/attach.h"
#include "ext/table/create.h"
#include "ext/table/declare.h"
#include "ext/table/table_name.h"
#include "ext/transaction/writer.h"
#include "paimonlite/paimon_order.h"
#include "paimonlite/sys/planner.h"

const char *table_column_name(const table *t, size_t column) {
  return t->aliases != NULL && t->aliases[column] != NULL
             ? t->aliases[column]
             : paimon_type_field_name(paimon_table_type(t->declared), t->columns[column]);
}

const paimon_type *table_column_type(const table *t, size_t column) {
  return paimon_type_field_type(paimon_table_type(t->declared), t->columns[column]);
}

form table_column_form(const table *t, size_t column) {
  return form_of(table_column_type(t, column), t->args.exact_decimals);
}

bool table_is_system(const table *t, const char *suffix) {
  const char *last = strrchr(paimon_table_name(t->declared), '$');
  return last != NULL && sqlite3_stricmp(last, suffix) == 0 && !paimon_table_can_order(t->declared);
}

paimon_status table_open(paimon_table **out, const table *t, opening how, paimon_error *err) {
  size_t count = t->args.option_count - how.ignored_options;
  paimon_option *options = calloc(count + 1, sizeof *options);
  *out = NULL;
  ALLOCATED(options);
  memcpy(options, t->args.options, count * sizeof *options);
  if (how.version.key != NULL) {
    options[count++] = how.version;
  }
  const paimon_table_settings settings = {.size = sizeof settings,
                                          .options = options,
                                          .option_count = count,
                                          .despite_damage = how.despite_damage};
  const paimon_status status =
      paimon_table_open_with(out, t->connection->context, t->args.location, &settings, err);
  free(options);
  return status;
}

static paimon_status open_and_declare(creation **made, table *t, const char *database_file,
                                      int count, const char *const *texts, bool creating,
                                      paimon_error *err) {
  TRY(arguments_parse(&t->args, database_file, count, texts, err));
  connection *c = t->connection;
  if (creating && !sqlite3_get_autocommit(c->db)) {
    /* SQLite tells a table that it has just created nothing of the savepoints around it. */
    TRY(pins_watch(c, err));
  } else if (creating || (c->watcher_deferred && host_next_running(c->db, NULL) == NULL)) {
    pins_restore_watcher(c);
  }
  TRY(create_or_open(made, t, creating, err));
  t->known_rows = paimon_table_stored_rows(t->declared);
  return declare_columns(t, err);
}

/* Whether this connection made the table, in a schema with no file. A database that came from
 * elsewhere through sqlite3_deserialize has no file either, so that alone proves nothing. */
static bool made_here(connection *c, const char *schema, const char *location, bool creating) {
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
    /* A table that fails to connect cannot even be dropped, so its queries fail instead. */
    t->failure = *err;
    paimon_table_free(t->declared);
    t->declared = NULL;
    TRY(host_status(c->db, sqlite3_declare_vtab(c->db, "CREATE TABLE x(unavailable)"), err));
  }
  const bool has_file = file != NULL && file[0] != 0;
  const bool trusted = c->trust_schema || (!has_file && t->args.location != NULL &&
                                           made_here(c, argv[1], t->args.location, creating));
  sqlite3_vtab_config(c->db, trusted ? SQLITE_VTAB_INNOCUOUS : SQLITE_VTAB_DIRECTONLY);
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
    transaction_begin(&t->base); /* It takes part with no call to xBegin. */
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

/* A dropped table hears no more of the transaction, so it must not be one that has to. */
int table_destroy(sqlite3_vtab *vtab) {
  const table *t = (table *)vtab;
  const transaction *x = &t->connection->transaction;
  bool pending = t->joined && x->participants == 1 && transaction_is_pending(x);
  for (const writer *w = x->writers; w != NULL && t->declared != NULL; w = w->next) {
    pending |= same_directory(w->base, t->declared);
  }
  return pending ? SQLITE_LOCKED : table_disconnect(vtab);
}

paimon_status table_check_writable(const table *t, paimon_error *err) {
  if (t->declared == NULL) {
    *err = t->failure;
    return err->status;
  }
  if (t->args.readonly) {
    return fail(err, PAIMON_INVALID, "cannot change '%s': it was opened with readonly=true",
                t->name);
  }
  return paimon_table_check_writable(t->declared, err);
}

int table_begin(sqlite3_vtab *vtab) {
  paimon_error err;
  const paimon_status status = table_check_writable((table *)vtab, &err);
  return status == PAIMON_OK ? transaction_begin(vtab) : report_to_table(vtab, status, &err);
}

/* Where `now` has the field of `then` at `position`, or ABSENT. It has usually not moved. */
static size_t find_field(const paimon_type *now, const paimon_type *then, size_t position,
                         bool by_id) {
  const size_t count = paimon_type_field_count(now);
  for (size_t i = 0; i < count; i++) {
    const size_t at = (position + i) % count;
    if (by_id ? paimon_type_field_id(now, at) == paimon_type_field_id(then, position)
              : strcmp(paimon_type_field_name(now, at), paimon_type_field_name(then, position)) ==
                    0) {
      return at;
    }
  }
  return ABSENT;
}

paimon_status table_map_columns(size_t *positions, const table *t, const paimon_table *opened,
                                bool is_past, paimon_error *err) {
  const paimon_type *then = paimon_table_type(t->declared);
  const paimon_type *now = paimon_table_type(opened);
  bool by_id;
  TRY(paimon_table_shares_ids(&by_id, t->declared, opened, err));
  for (size_t c = 0; c < t->column_count; c++) {
    const size_t at = positions[c] = find_field(now, then, t->columns[c], by_id);
    const char *name = paimon_type_field_name(then, t->columns[c]);
    bool fits = is_past;
    if (at != ABSENT) {
      const form shown = form_of(paimon_type_field_type(now, at), t->args.exact_decimals);
      const form declared = table_column_form(t, c);
      /* Any text of the past can be compared as a plain string. */
      fits = strcmp(form_declaration(shown), form_declaration(declared)) == 0 &&
             (strcmp(form_collation(shown), form_collation(declared)) == 0 ||
              (is_past && form_collation(declared)[0] == 0));
    }
    if (!fits && is_past) {
      return fail(err, PAIMON_INVALID,
                  "column '%s' of '%s' had another type in that version; open it as a table of its "
                  "own, with the option snapshot= or tag=",
                  name, t->name);
    }
    if (!fits) {
      return fail(
          err, PAIMON_INVALID,
          "column '%s' of '%s' has changed since the table was opened; run SELECT paimon_refresh()",
          name, t->name);
    }
  }
  return PAIMON_OK;
}

/* Has SQLite resolve the name, and sees which of our tables it then plans for. */
static paimon_status try_name(bool *found, const char *schema, const char *name, void *context,
                              paimon_error *err) {
  connection *c = context;
  char *sql = schema == NULL ? sqlite3_mprintf("SELECT 1 FROM \"%w\"", name)
                             : sqlite3_mprintf("SELECT 1 FROM \"%w\".\"%w\"", schema, name);
  ALLOCATED(sql);
  sqlite3_stmt *statement = NULL;
  c->last_planned = NULL;
  const int code = sqlite3_prepare_v2(c->db, sql, -1, &statement, NULL);
  const paimon_status status = code == SQLITE_ERROR ? PAIMON_OK : host_status(c->db, code, err);
  sqlite3_finalize(statement);
  sqlite3_free(sql);
  *found = c->last_planned != NULL && sqlite3_stricmp(c->last_planned->name, name) == 0;
  return status;
}

paimon_status table_find(table **out, connection *c, const char *name, paimon_error *err) {
  if (name == NULL) {
    return fail(err, PAIMON_INVALID, "give the name of a Paimon table, as text");
  }
  bool found;
  TRY(table_name_find(&found, name, try_name, c, err));
  *out = found ? c->last_planned : NULL;
  if (*out == NULL) {
    return fail(err, PAIMON_NOT_FOUND, "there is no Paimon table named '%s'%s", name,
                strchr(name, '/') != NULL ? "; give the name of a virtual table, not a path" : "");
  }
  if ((*out)->declared == NULL) {
    *err = (*out)->failure;
    return err->status;
  }
  return PAIMON_OK;
}
