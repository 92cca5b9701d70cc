/* Altering a table: one change is applied to the latest schema, and the result is published. */
#include <inttypes.h>

#include "engine/api/table/publish_schema.h"
#include "engine/api/table/retype_check.h"
#include "engine/data/text/cast.h"
#include "engine/meta/catalog/catalog_table.h"
#include "engine/meta/ddl/alter.h"
#include "engine/meta/history/generations.h"
#include "engine/meta/paths/allowed_paths.h"
#include "engine/read/table.h"

/* Checks that the files of every older schema can be read with the new one, `draft`. A reader casts
 * a file in one step from the schema that it was written with, and a cast from A to C may be
 * missing even though the changes from A to B and from B to C were both allowed. */
static paimon_status check_older_files(const pm_draft *draft, const pm_store *store,
                                       const pm_schema *latest, const pm_ids *ids,
                                       paimon_error *err) {
  for (size_t i = ids->count; i-- > 0;) {
    const pm_schema *older;
    PM_TRY(pm_store_schema(&older, store, ids->items[i], err));
    paimon_error cause;
    if (pm_cast_check(older->row, draft->row, &cause) != PAIMON_OK) {
      /* A missing cast does not matter if a REPLACE TABLE has removed that schema's files. */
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

/* Loads the schema with the highest of `ids`, and the text of its file. The caller releases both,
 * after a failure too. */
static paimon_status read_last(pm_schema **out, pm_buffer *file, pm_arena *arena,
                               const pm_branch *branch, const pm_ids *ids, paimon_error *err) {
  if (ids->count == 0) {
    return pm_fail(err, PAIMON_NOT_FOUND, "it has no schema");
  }
  const int64_t id = ids->items[ids->count - 1];
  const char *path = pm_schema_path(arena, branch, id);
  PM_ALLOCATED(path);
  PM_TRY(pm_allowed_read_all(file, branch, path, err));
  PM_TRY(pm_within(pm_schema_parse(out, pm_buffer_slice(file), err), err, "'%s'", path));
  return (*out)->id == id ? PAIMON_OK
                          : pm_corrupt(err, "'%s' has the id %" PRId64, path, (*out)->id);
}

/* Reverts `draft`, which has been published, by publishing `earlier` after it. `earlier` has the
 * columns and options from before the change. */
static paimon_status revert(const pm_draft *draft, pm_draft earlier, const pm_store *store,
                            paimon_error *err) {
  pm_buffer text = {0};
  pm_schema *published = NULL;
  paimon_status status;
  earlier.id = draft->id + 1;
  PM_STEP(pm_draft_finish(&text, &published, draft, err));
  status = pm_draft_publish(&earlier, published, &store->branch, store->path, err);

done:
  pm_release(published);
  pm_buffer_release(&text);
  return status;
}

/* Publishes a change of type if it keeps every stored value. Others may commit while we read the
 * files, so new files are checked just before the schema is published and again just after; if that
 * last check fails, the change is reverted. schema_check.c covers our own later commits. */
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
  PM_STEP(pm_draft_publish(draft, latest, &store->branch, store->path, err));
  status = pm_retype_check_run(&check, err);
  paimon_error failure;
  if (status != PAIMON_OK && revert(draft, *unchanged, store, &failure) != PAIMON_OK) {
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
    /* No schema file's text is needed: the catalog itself keeps the members unknown to us. */
    pm_buffer_text(&file, "{}");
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
                          : pm_draft_publish(&draft, latest, branch, store->path, err);

done:
  pm_release(snapshot);
  pm_release(latest);
  pm_buffer_release(&file);
  pm_arena_release(&arena);
  return status;
}

paimon_status paimon_table_alter(const paimon_table *table, const char *change, paimon_error *err) {
  enum { MOST_TRIES = 1000 }; /* We retry only when another ALTER has won the race. */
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
    status = pm_fail(err, PAIMON_CONFLICT, "other writers keep changing its schema");
  }
  return pm_within(status, err, "cannot alter '%s'", store->path);
}
