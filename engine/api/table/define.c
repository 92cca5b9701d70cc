/* Creating and altering tables: a draft from engine/meta/ddl is checked and published. */
#include <inttypes.h>

#include "engine/api/table/retype_check.h"
#include "engine/data/text/cast.h"
#include "engine/data/text/parse.h"
#include "engine/merge/engine.h"
#include "engine/meta/catalog/catalog.h"
#include "engine/meta/ddl/alter.h"
#include "engine/meta/ddl/definition.h"
#include "engine/meta/ddl/validate.h"
#include "engine/meta/history/generations.h"
#include "engine/meta/paths/allowed_paths.h"
#include "engine/read/table.h"
#include "paimonlite/sys/definition.h"

static const char *schema_path(pm_arena *arena, const pm_branch *branch, int64_t id) {
  return pm_arena_format(arena, "%s/schema/schema-%" PRId64, branch->path, id);
}

/* What the caller's text names and the table lacks is a wrong argument, not a missing file. */
static paimon_status blame_text(paimon_status status, paimon_error *err) {
  return status == PAIMON_NOT_FOUND ? err->status = PAIMON_INVALID : pm_blame_caller(status, err);
}

static paimon_status check_branches(const pm_schema *schema, pm_arena *arena,
                                    const pm_branch *branch, const char *table_path,
                                    paimon_error *err) {
  static const pm_option_id naming[] = {PM_OPT_SCAN_FALLBACK_BRANCH, PM_OPT_SCAN_PRIMARY_BRANCH};
  for (size_t i = 0; i < PM_COUNT(naming); i++) {
    const char *name = pm_opt_given(&schema->options, naming[i]);
    if (name == NULL || name[0] == 0) {
      continue;
    }
    pm_branch other;
    pm_ids ids;
    PM_TRY(pm_branch_init(&other, arena, branch->fs, branch->context, table_path, name, err));
    PM_TRY(pm_branch_ids(&ids, arena, &other, "schema", err));
    if (ids.count == 0) {
      return pm_invalid(err, "option '%s': there is no branch '%s'", pm_opt_key(naming[i]), name);
    }
  }
  return PAIMON_OK;
}

/* What is checked is the very text that is published. The caller releases both in any case. */
static paimon_status print_checked(pm_buffer *text, pm_schema **schema, const pm_draft *draft,
                                   paimon_error *err) {
  const pm_engine *engine;
  PM_TRY(blame_text(pm_draft_print(text, draft, err), err));
  PM_TRY(blame_text(pm_schema_parse(schema, pm_buffer_slice(text), err), err));
  PM_TRY(blame_text(pm_schema_validate(*schema, draft->arena, err), err));
  return (*schema)->key.count == 0
             ? PAIMON_OK
             : blame_text(pm_engine_new(&engine, draft->arena, *schema, &(*schema)->options, err),
                          err);
}

/* `latest` is NULL for a new table. PAIMON_EXISTS if another took the id. */
static paimon_status publish(const pm_draft *draft, const pm_schema *latest,
                             const pm_branch *branch, const char *table_path, paimon_error *err) {
  const char *path = schema_path(draft->arena, branch, draft->id);
  PM_ALLOCATED(path);
  pm_buffer text = {0};
  pm_schema *schema = NULL;
  bool uncertain = false;
  paimon_status status;
  PM_STEP(print_checked(&text, &schema, draft, err));
  PM_STEP(check_branches(schema, draft->arena, branch, table_path, err));
  if (latest != NULL && pm_catalog_ops(branch)->alter != NULL) {
    status = blame_text(pm_catalog_ops(branch)->alter(branch, latest, schema, err), err);
    status = status == PAIMON_EXISTS ? err->status = PAIMON_INVALID : status;
  } else {
    status = branch->fs->publish(&uncertain, branch->fs, path, pm_buffer_slice(&text), err);
  }
  if (status != PAIMON_EXISTS && uncertain) {
    status = pm_within(status, err, "the schema may have been published all the same");
  }

done:
  pm_release(schema);
  pm_buffer_release(&text);
  return status;
}

/* ---- Creating ---- */

/* A schema among other files would hide them, or adopt what is left of another table. */
static paimon_status check_vacant(pm_arena *arena, const pm_branch *branch, paimon_error *err) {
  const char *slash = strrchr(branch->path, '/');
  pm_listing listing;
  pm_ids ids;
  /* In this order, the files of a table that another is creating never show without its schema. */
  PM_TRY(branch->fs->list(&listing, branch->fs, arena, branch->path, err));
  PM_TRY(pm_branch_ids(&ids, arena, branch, "schema", err));
  if (ids.count > 0) {
    return pm_fail(err, PAIMON_EXISTS, "there is a table already");
  }
  for (size_t i = 0; i < listing.count; i++) {
    const char *name = listing.entries[i].name;
    if (name[0] != '.' && strcmp(name, "schema") != 0) {
      return pm_invalid(err, "the directory is not empty: it holds '%s'", name);
    }
  }
  return strchr(slash != NULL ? slash : branch->path, '$') == NULL
             ? PAIMON_OK
             : pm_invalid(err, "a $ in a table's name stands for a system table or a branch");
}

static paimon_status create_managed(pm_arena *arena, paimon_context *context, const char *location,
                                    const char *definition, const pm_options *given,
                                    paimon_error *err) {
  const pm_catalog_kind *kind = pm_catalog_kind_of(location);
  pm_table_name name;
  pm_options options;
  pm_draft draft;
  PM_TRY(pm_table_name_parse(&name, arena, location, err));
  PM_TRY(kind->new_table_options(&options, arena, context, &name, given, err));
  PM_TRY(blame_text(pm_definition_parse(&draft, arena, definition, &options, err), err));
  pm_buffer text = {0};
  pm_schema *schema = NULL;
  paimon_status status = print_checked(&text, &schema, &draft, err);
  if (status == PAIMON_OK) {
    status = kind->create_table(context, &name, pm_buffer_slice(&text), err);
  }
  pm_release(schema);
  pm_buffer_release(&text);
  return status;
}

static paimon_status create(pm_arena *arena, paimon_context *context, const char *location,
                            const char *definition, const pm_options *options, paimon_error *err) {
  const pm_fs *fs;
  const char *path;
  pm_branch branch;
  pm_draft draft;
  PM_TRY(pm_fs_resolve(&fs, &path, context->storage, location, err));
  if (path[0] == 0) {
    return pm_invalid(err, "the path is empty");
  }
  PM_TRY(pm_branch_init(&branch, arena, fs, context, path, "main", err));
  PM_TRY(check_vacant(arena, &branch, err));
  PM_TRY(blame_text(pm_definition_parse(&draft, arena, definition, options, err), err));
  return publish(&draft, NULL, &branch, path, err);
}

paimon_status paimon_table_create(paimon_context *context, const char *location,
                                  const char *definition, const paimon_option *options,
                                  size_t option_count, paimon_error *err) {
  pm_arena arena = {0};
  const bool managed = pm_catalog_kind_of(location)->is_service;
  const paimon_status status = (managed ? create_managed : create)(
      &arena, context, location, definition, &(pm_options){options, option_count}, err);
  pm_arena_release(&arena);
  /* What comes before the name in a mistaken URL may be a password. */
  return pm_within(status, err, "cannot create '%s'",
                   managed ? strrchr(location, '/') + 1 : location);
}

paimon_status paimon_table_check_definition(const paimon_table *table, const char *definition,
                                            paimon_error *err) {
  if (table->view != PM_VIEW_ROWS) {
    return pm_invalid(err, "a system table takes no column definitions");
  }
  return pm_within(blame_text(pm_definition_match(definition, table->store->schema, err), err), err,
                   "the table at '%s' does not match the definition", table->store->path);
}

/* ---- Altering ---- */

/* A file is cast straight from the schema that it was written with, so a chain of allowed changes
 * can end in a type that nobody can read it as. */
static paimon_status check_older_files(const pm_draft *draft, const pm_store *store,
                                       const pm_schema *latest, const pm_ids *ids,
                                       paimon_error *err) {
  for (size_t i = ids->count; i-- > 0;) {
    const pm_schema *older;
    PM_TRY(pm_store_schema(&older, store, ids->items[i], err));
    paimon_error cause;
    if (pm_cast_check(older->row, draft->row, &cause) != PAIMON_OK) {
      /* No file from before a REPLACE TABLE is read with a later schema. */
      int64_t end;
      PM_TRY(pm_generation_end(&end, store, older, latest, err));
      *err = cause;
      return end >= 0 ? PAIMON_OK
                      : pm_within(cause.status, err,
                                  "files of schema %" PRId64 " could not be read", older->id);
    }
  }
  return PAIMON_OK;
}

/* The schema with the last of `ids`, and its text. The caller releases both in any case. */
static paimon_status read_last(pm_schema **out, pm_buffer *file, pm_arena *arena,
                               const pm_branch *branch, const pm_ids *ids, paimon_error *err) {
  if (ids->count == 0) {
    return pm_fail(err, PAIMON_NOT_FOUND, "it has no schema");
  }
  const int64_t id = ids->items[ids->count - 1];
  const char *path = schema_path(arena, branch, id);
  PM_ALLOCATED(path);
  PM_TRY(pm_allowed_read_all(file, branch, path, err));
  PM_TRY(pm_within(pm_schema_parse(out, pm_buffer_slice(file), err), err, "'%s'", path));
  return (*out)->id == id ? PAIMON_OK
                          : pm_corrupt(err, "'%s' has the id %" PRId64, path, (*out)->id);
}

/* Publishes `earlier`, the successor that the schema before `draft` would have with no change, as
 * the successor of `draft`. */
static paimon_status take_back(const pm_draft *draft, pm_draft earlier, const pm_store *store,
                               paimon_error *err) {
  pm_buffer text = {0};
  pm_schema *published = NULL;
  paimon_status status;
  earlier.id = draft->id + 1;
  PM_STEP(print_checked(&text, &published, draft, err));
  status = publish(&earlier, published, &store->branch, store->path, err);

done:
  pm_release(published);
  pm_buffer_release(&text);
  return status;
}

/* Nothing keeps others from committing while we read the files, so we look again just before the
 * schema is published and just after. From then on, our writers check their rows against it. */
static paimon_status publish_retyped(const pm_change *change, const pm_draft *unchanged,
                                     const pm_store *store, const pm_schema *latest,
                                     paimon_error *err) {
  const pm_draft *draft = change->draft;
  pm_retype_check check = {.store = store,
                           .latest = latest,
                           .column = change->column,
                           .type = draft->row->fields[change->column].type};
  paimon_status status;
  PM_STEP(pm_retype_check_run(&check, err));
  PM_STEP(pm_retype_check_run(&check, err));
  PM_STEP(publish(draft, latest, &store->branch, store->path, err));
  status = pm_retype_check_run(&check, err);
  paimon_error failure;
  if (status != PAIMON_OK && take_back(draft, *unchanged, store, &failure) != PAIMON_OK) {
    status = pm_within(status, err,
                       "the type was changed and could not be changed back (%s), so values that "
                       "were committed meanwhile may have been altered",
                       failure.message);
  }

done:
  pm_retype_check_release(&check);
  return status;
}

static paimon_status try_alter(const pm_store *store, const char *text, paimon_error *err) {
  const pm_branch *branch = &store->branch;
  pm_arena arena = {0};
  pm_buffer file = {0};
  pm_schema *latest = NULL;
  pm_snapshot *snapshot = NULL;
  pm_ids ids;
  pm_draft draft;
  paimon_status status;
  PM_STEP(pm_branch_ids(&ids, &arena, branch, "schema", err));
  if (pm_catalog_ops(branch)->latest_schema != NULL) {
    pm_buffer_text(&file, "{}"); /* What we do not know of the schema is the server's to keep. */
    PM_STEP(pm_branch_latest_schema(&latest, branch, err));
  } else {
    PM_STEP(read_last(&latest, &file, &arena, branch, &ids, err));
  }
  PM_STEP(pm_draft_after(&draft, &arena, latest, pm_buffer_slice(&file), err));
  PM_STEP(pm_branch_latest_snapshot(&snapshot, branch, err));
  const pm_draft unchanged = draft;
  pm_change change = {
      .draft = &draft,
      .parser = {pm_slice_of(text), &arena, &draft.next_field_id, PM_SQLITE_NAMES, err},
      .has_data = snapshot != NULL};
  PM_STEP(pm_change_apply(&change));
  if (change.retypes && change.has_data) {
    PM_STEP(check_older_files(&draft, store, latest, &ids, err));
  }
  status = change.retypes ? publish_retyped(&change, &unchanged, store, latest, err)
                          : publish(&draft, latest, branch, store->path, err);

done:
  pm_release(snapshot);
  pm_release(latest);
  pm_buffer_release(&file);
  pm_arena_release(&arena);
  return status;
}

paimon_status paimon_table_alter(const paimon_table *table, const char *change, paimon_error *err) {
  enum { MOST_TRIES = 1000 }; /* Each lost race is another's success. */
  const pm_store *store = table->store;
  const char *obstacle = table->view != PM_VIEW_ROWS ? "it is a system table"
                         : store->listing != NULL    ? "bare files have no schema"
                         : store->in_the_past        ? "the past is read-only"
                                                     : NULL;
  paimon_status status = obstacle != NULL ? pm_invalid(err, "%s", obstacle) : PAIMON_EXISTS;
  for (int i = 0; status == PAIMON_EXISTS && i < MOST_TRIES; i++) {
    status = try_alter(store, change, err);
  }
  if (status == PAIMON_EXISTS) {
    status = pm_fail(err, PAIMON_CONFLICT, "others keep changing its schema");
  }
  return pm_within(status, err, "cannot alter '%s'", store->path);
}
