#include "engine/upkeep/check/check.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "engine/base/os/file.h"
#include "engine/read/table.h"

void pm_check_fault(pm_check *check, const char *problem, const char *file, const char *format,
                    ...) {
  char detail[sizeof(paimon_error)];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(detail, sizeof detail, format, arguments);
  va_end(arguments);
  pm_arena arena = {0};
  pm_json *fault = pm_json_new_object(&arena);
  pm_json_add_string(fault, "problem", problem);
  pm_json_add_string(fault, "file", file);
  pm_json_add_string(fault, "detail", detail);
  pm_buffer_text(&check->report, check->faults++ > 0 ? "," : "");
  pm_json_print(&check->report, fault);
  pm_arena_release(&arena);
}

/* Whether a failure comes from this process, and so says nothing about the table. */
static bool blames_no_file(paimon_status status, const paimon_error *err) {
  return status == PAIMON_INTERRUPTED || status == PAIMON_NO_MEMORY ||
         pm_os_ran_out_of_handles(err);
}

paimon_status pm_check_absorb(pm_check *check, const char *file, paimon_status status,
                              const paimon_error *err) {
  if (status == PAIMON_OK || blames_no_file(status, err)) {
    return status;
  }
  check->unreadable = true;
  pm_check_fault(check, status == PAIMON_NOT_FOUND ? "missing_file" : "unreadable_file", file, "%s",
                 err->message);
  return PAIMON_OK;
}

paimon_status pm_check_point(const pm_predicate **out, pm_arena *arena, const pm_schema *schema,
                             size_t column, pm_value value, paimon_error *err) {
  const pm_interval point = {.low = value, .high = value};
  const pm_leaf leaf = {.column = column,
                        .layout = schema->row->fields[column].type->layout,
                        .intervals = &point,
                        .interval_count = !value.null,
                        .null = value.null};
  return pm_predicate_leaf(out, arena, &leaf, err);
}

/* A file system wrapper whose `open` always asks the server. Normally a remote file of known size
 * is opened without a request and read from our cache, which would hide that it is gone. */
typedef struct uncached_fs {
  pm_fs fs;
  const pm_fs *inner;
} uncached_fs;

static paimon_status open_uncached(pm_file **out, const pm_fs *fs, const char *path,
                                   paimon_error *err) {
  const pm_fs *inner = ((const uncached_fs *)fs)->inner;
  return inner->open(out, inner, path, err);
}

/* Reports the damaged snapshots that follow the one being checked. */
static paimon_status report_later_snapshots(pm_check *check, const char *damage,
                                            paimon_error *err) {
  const pm_branch *branch = &check->store->branch;
  pm_arena arena = {0};
  pm_ids ids = {0};
  paimon_status status = pm_branch_ids(&ids, &arena, branch, "snapshot", err);
  for (size_t i = 0; status == PAIMON_OK && i < ids.count; i++) {
    pm_snapshot *snapshot = NULL;
    paimon_error fault;
    if (ids.items[i] > pm_store_snapshot_id(check->store) &&
        pm_branch_snapshot(&snapshot, branch, ids.items[i], &fault) != PAIMON_OK) {
      if (blames_no_file(fault.status, &fault)) {
        status = pm_fail(err, fault.status, "%s", fault.message);
        break;
      }
      char name[32];
      (void)snprintf(name, sizeof name, "snapshot-%" PRId64, ids.items[i]);
      pm_check_fault(check, "unreadable_file", name, "%s",
                     i + 1 == ids.count ? damage : fault.message);
    }
    pm_release(snapshot);
  }
  pm_arena_release(&arena);
  return status;
}

/* `damage` is NULL unless the newest snapshot is unreadable. It is then that error's message, and
 * `table` is at an earlier snapshot. */
static paimon_status check_table(paimon_text *report, const paimon_table *table, const char *damage,
                                 const paimon_upkeep *how, paimon_error *err) {
  const pm_store *store = table->store;
  const pm_fs *fs = store->branch.fs;
  const uncached_fs plain = {
      {.wrapped = fs->wrapped != NULL ? fs->wrapped : fs, .open = open_uncached}, fs};
  pm_store uncached = *store;
  uncached.branch.fs = &plain.fs;
  pm_check check = {.store = store, .uncached = &uncached, .loaded_index = PM_ABSENT};
  PM_TRY(pm_upkeep_accept(&check.how, how, err));
  const pm_interrupt interrupt = pm_upkeep_interrupt(&check.how);
  const pm_interrupt *outer = pm_io_watch(&interrupt);
  paimon_status status;
  pm_buffer_byte(&check.report, '[');
  if (damage != NULL) {
    PM_STEP(report_later_snapshots(&check, damage, err));
  }
  if (store->snapshot != NULL) {
    PM_STEP(pm_check_manifests(&check, store->snapshot->base, err));
    PM_STEP(pm_check_manifests(&check, store->snapshot->delta, err));
    if (!check.unreadable) {
      PM_STEP(pm_check_files(&check, table, err));
    }
  }
  pm_buffer_byte(&check.report, ']');
  status = pm_upkeep_report(report, &check.report, err);

done:
  pm_io_watch(outer);
  pm_buffer_release(&check.report);
  pm_release(check.indexes);
  pm_map_release(&check.hash_indexes);
  pm_hash_table_release(&check.hashes);
  return status;
}

paimon_status paimon_table_check(paimon_text *report, const paimon_table *table,
                                 const paimon_upkeep *how, paimon_error *err) {
  const pm_store *store = table->store;
  if (table->view != PM_VIEW_ROWS || store->listing != NULL) {
    return pm_invalid(err, "system tables and bare files cannot be checked");
  }
  if (store->damage == NULL) {
    return check_table(report, table, NULL, how, err);
  }
  /* Check the newest intact snapshot instead, which is the one that a rollback would return to. */
  pm_snapshot *intact = NULL;
  pm_store *earlier = NULL;
  paimon_table *then = NULL;
  paimon_status status;
  PM_STEP(pm_branch_last_intact(&intact, &store->branch, err));
  PM_STEP(pm_store_derive(&earlier, store, intact, err));
  PM_STEP(pm_table_of_store(&then, earlier, NULL, err));
  status = check_table(report, then, store->damage, how, err);

done:
  pm_release(then);
  pm_release(earlier);
  pm_release(intact);
  return status;
}
