#include "ext/table/table.h"

#include "ext/table/table_name.h"
#include "paimonlite/paimon_write.h"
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

bool table_key_has(const table *t, paimon_key which, size_t position) {
  const size_t *key;
  for (size_t k = paimon_table_key(t->declared, which, &key); k-- > 0;) {
    if (key[k] == position) {
      return true;
    }
  }
  return false;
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

static paimon_status check_connected(const table *t, paimon_error *err) {
  return t->declared != NULL ? PAIMON_OK : fail(err, t->failure.status, "%s", t->failure.message);
}

paimon_status table_check_writable(const table *t, paimon_error *err) {
  TRY(check_connected(t, err));
  if (t->args.readonly) {
    return fail(err, PAIMON_INVALID, "cannot change '%s': it was opened with readonly=true",
                t->name);
  }
  return paimon_table_check_writable(t->declared, err);
}

paimon_status table_refuse_changed(const table *t, const char *column, paimon_error *err) {
  return fail(
      err, PAIMON_INVALID,
      "column '%s' of '%s' has changed since the table was opened; run SELECT paimon_refresh()",
      column, t->name);
}

/* Takes the field at `position` in the old row type `then`, and returns its position in `now`, or
 * ABSENT. The search starts at the same position, since a field has usually not moved. */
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
                                bool is_time_travel, paimon_error *err) {
  const paimon_type *then = paimon_table_type(t->declared);
  const paimon_type *now = paimon_table_type(opened);
  bool by_id;
  TRY(paimon_table_shares_ids(&by_id, t->declared, opened, err));
  for (size_t c = 0; c < t->column_count; c++) {
    const size_t at = positions[c] = find_field(now, then, t->columns[c], by_id);
    const char *name = paimon_type_field_name(then, t->columns[c]);
    bool fits = is_time_travel;
    if (at != ABSENT) {
      const form shown = form_of(paimon_type_field_type(now, at), t->args.exact_decimals);
      const form declared = table_column_form(t, c);
      /* The SQL type and collation must be as declared. But in time travel, a column declared as a
       * plain string may have had any type that is shown as text, such as DATE. */
      fits = strcmp(form_declaration(shown), form_declaration(declared)) == 0 &&
             (strcmp(form_collation(shown), form_collation(declared)) == 0 ||
              (is_time_travel && form_collation(declared)[0] == 0));
    }
    if (!fits && is_time_travel) {
      return fail(err, PAIMON_INVALID,
                  "column '%s' of '%s' had another type in that version; open it as a table of its "
                  "own, with the option snapshot= or tag=",
                  name, t->name);
    }
    if (!fits) {
      return table_refuse_changed(t, name, err);
    }
  }
  return PAIMON_OK;
}

/* A table_finder. It prepares a query so that SQLite resolves the name, and sees for which of our
 * tables xBestIndex is called. */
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
  return check_connected(*out, err);
}
