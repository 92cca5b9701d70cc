#include "ext/table/create.h"

#include "ext/transaction/pin.h"
#include "paimonlite/sys/definition.h"
#include "paimonlite/sys/os.h"

/* Whether the option chooses a branch or a snapshot to read. Such options are never stored. */
static bool selects(const char *key) {
  static const char *const keys[] = {"branch",         "scan.snapshot-id",      "scan.tag-name",
                                     "scan.timestamp", "scan.timestamp-millis", "scan.version"};
  for (size_t i = 0; i < COUNT(keys); i++) {
    if (strcmp(key, keys[i]) == 0) {
      return true;
    }
  }
  return false;
}

/* force-write (write despite a streaming job) is never stored either, but CREATE may have it. */
static bool forces_writes(const char *key) {
  return strcmp(key, "force-write") == 0;
}

/* Moves the matching options to just after the first `count` options, and returns where they
 * end. */
static size_t move_options_up(arguments *args, size_t count, bool (*matches)(const char *key)) {
  for (size_t i = count; i < args->option_count; i++) {
    if (matches(args->options[i].key)) {
      arguments_swap_options(args, count++, i);
    }
  }
  return count;
}

static paimon_status open_with(table *t, size_t option_count, paimon_error *err) {
  paimon_table_free(t->declared);
  /* Connecting succeeds despite a damaged snapshot. Each statement opens the table again, and fails
   * then if it needs that snapshot. */
  const opening how = {.ignored_options = t->args.option_count - option_count,
                       .despite_damage = true};
  return table_open(&t->declared, t, how, err);
}

/* Creates the table. The first `unstored` options are left out of its schema. */
static paimon_status make(creation **out, const table *t, size_t unstored, paimon_error *err) {
  const arguments *args = &t->args;
  for (size_t i = unstored; i < args->option_count; i++) {
    TRY(paimon_option_check_storable(args->options[i], args->quoted[i], err));
  }
  creation *made = calloc(1, sizeof *made);
  ALLOCATED(made);
  made->fork_depth = paimon_os_fork_depth();
  made->had_directory = !paimon_os_is_absolute(args->location) || paimon_os_exists(args->location);
  paimon_status status;
  STEP(paimon_table_create(t->connection->context, args->location, args->definition,
                           args->options + unstored, args->option_count - unstored, err));
  STEP(table_open(&made->made, t, (opening){.ignored_options = args->option_count}, err));
  *out = made;
  made = NULL;

done:
  free(made);
  return status;
}

static paimon_status make_or_check(creation **made, table *t, size_t selecting, size_t unstored,
                                   paimon_error *err) {
  /* Create only if opening fails. A folder of plain Parquet files, say, opens and is left alone. */
  if (selecting == 0 && open_with(t, 0, err) != PAIMON_OK) {
    const paimon_status status = make(made, t, unstored, err);
    if (status != PAIMON_EXISTS) {
      return status;
    }
  }
  /* The table exists. Opening it with all the options fails if, say, `bucket` contradicts it. */
  TRY(open_with(t, t->args.option_count, err));
  return paimon_table_check_definition(t->declared, t->args.definition, err);
}

paimon_status create_or_open(creation **made, table *t, bool creating, paimon_error *err) {
  arguments *args = &t->args;
  if (args->definition == NULL) {
    return open_with(t, args->option_count, err);
  }
  const size_t selecting = move_options_up(args, 0, selects);
  const size_t unstored = move_options_up(args, selecting, forces_writes);
  if (creating) {
    TRY(make_or_check(made, t, selecting, unstored, err));
  }
  TRY(open_with(t, unstored, err));
  size_t kept = unstored;
  for (size_t i = unstored; *made == NULL && i < args->option_count; i++) {
    bool overrides;
    TRY(paimon_table_is_override(&overrides, t->declared, args->options[i], err));
    if (overrides) {
      arguments_swap_options(args, kept++, i);
    }
  }
  arguments_keep_options(args, kept);
  return kept == unstored ? PAIMON_OK : open_with(t, kept, err);
}

void creation_keep(creation *made) {
  if (made != NULL) {
    paimon_table_free(made->made);
    free(made);
  }
}

void creation_undo(creation *made, connection *c) {
  if (made == NULL || made->fork_depth != paimon_os_fork_depth()) {
    creation_keep(made);
    return;
  }
  paimon_error err;
  pins_retire(c, made->made);
  if (paimon_table_undo_create(made->made, &err) != PAIMON_OK) {
    sqlite3_log(SQLITE_WARNING, "paimon: a table stays in spite of a rollback: %s", err.message);
  } else if (!made->had_directory) {
    paimon_os_remove_directory(paimon_table_directory(made->made));
  }
  creation_keep(made);
}
