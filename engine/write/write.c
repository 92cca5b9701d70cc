/* Creates, resets and frees a write. */
#include "engine/write/write.h"

#include "engine/write/commit/owner_rules.h"
#include "paimonlite/sys/os.h"
#include "paimonlite/sys/rows.h"

static paimon_status init(paimon_write *write, int32_t writer, int32_t writer_count,
                          paimon_error *err) {
  PM_TRY(pm_job_queue_init(&write->jobs, (size_t)write->store->context->threads, err));
  const pm_store *store = write->store;
  PM_TRY(pm_write_memory(&write->memory, store, err));
  PM_TRY(pm_write_rules_init(&write->rules, store, err));
  return pm_router_init(&write->router, store, writer, writer_count, err);
}

static paimon_status write_new(paimon_write **out, const paimon_write_builder *builder,
                               int32_t writer, int32_t writer_count, paimon_error *err) {
  *out = NULL;
  PM_TRY(pm_store_permits_for_now(
      builder->table->store, builder->overwrite != NULL ? PM_ACTION_OVERWRITE : PM_ACTION_INSERT,
      err));
  paimon_write *write = *out = calloc(1, sizeof *write);
  PM_ALLOCATED(write);
  write->fork_depth = paimon_os_fork_depth();
  write->reservation = paimon_reservation_of(builder->table->store->context->budget);
  write->builder = pm_retain(builder);
  write->overwrite = pm_retain(builder->overwrite);
  write->pending.overwrite = pm_retain(builder->overwrite);
  write->table = pm_retain(builder->table);
  write->store = builder->table->store;
  write->pending.seen = pm_store_snapshot_id(write->store);
  const paimon_status status =
      pm_within(init(write, writer, writer_count, err), err, "table '%s'", write->store->path);
  if (status != PAIMON_OK) {
    paimon_write_free(write);
    *out = NULL;
  }
  return status;
}

paimon_status paimon_write_new(paimon_write **out, const paimon_write_builder *builder,
                               paimon_error *err) {
  return write_new(out, builder, PM_ALL_WRITERS, 1, err);
}

paimon_status paimon_write_new_share(paimon_write **out, const paimon_write_builder *builder,
                                     int32_t writer, int32_t writer_count, paimon_error *err) {
  *out = NULL;
  return writer < 0 || writer >= writer_count
             ? pm_invalid(err, "there is no writer %d among %d", writer, writer_count)
             : write_new(out, builder, writer, writer_count, err);
}

void pm_write_reset(paimon_write *write, bool remove_files) {
  pm_pending *p = &write->pending;
  paimon_write_release(write, 0);
  pm_editor_free(p->editor);
  pm_write_release_buckets(write, remove_files);
  for (size_t i = 0; i < PM_POINTER_COUNT(p->masked); i++) {
    pm_masked *masked = PM_POINTERS(p->masked, pm_masked)[i];
    pm_release(masked->listed.file.deletions);
    pm_buffer_release(&masked->deleted);
    pm_buffer_release(&masked->history);
  }
  pm_release(p->view);
  pm_release(p->parts.root);
  pm_buffer_release(&p->stale);
  pm_buffer_release(&p->listed_in);
  pm_release(p->overwrite);
  pm_buffer_release(&p->masked);
  pm_buffer_release(&p->marks);
  pm_map_release(&p->masked_numbers);
  pm_arena_release(&p->arena);
  *p = (pm_pending){0};
  paimon_reservation_resize(&write->reservation, 0, 0);
  pm_release(write->table);
  write->table = NULL;
  write->store = write->builder->table->store;
  write->epoch++;
}

void paimon_write_free(paimon_write *write) {
  /* A child of fork() frees nothing. The parent's threads may have left the memory in any state,
   * and the files belong to the parent. */
  if (write != NULL && write->fork_depth == paimon_os_fork_depth()) {
    pm_job_queue_release(&write->jobs);
    pm_write_reset(write, true);
    paimon_reservation_release(&write->reservation);
    pm_router_release(&write->router);
    pm_write_rules_release(&write->rules);
    pm_buffer_release(&write->scratch);
    pm_release(write->overwrite);
    pm_release(write->builder);
    free(write);
  }
}

paimon_status pm_write_move_to(paimon_write *write, pm_snapshot *snapshot, paimon_error *err) {
  pm_store *store = NULL;
  paimon_table *table;
  paimon_status status;
  PM_STEP(pm_store_derive(&store, write->store, snapshot, err));
  PM_STEP(pm_table_of_store(&table, store, write->builder->table->fallback, err));
  pm_release(write->table);
  write->table = table;
  write->store = store;
  pm_write_invalidate_view(write);

done:
  pm_release(store);
  pm_release(snapshot);
  return status;
}

static paimon_status move_to_latest(paimon_write *write, paimon_error *err) {
  pm_snapshot *latest;
  PM_TRY(pm_branch_latest_snapshot(&latest, &write->store->branch, err));
  PM_TRY(pm_write_move_to(write, latest, err));
  write->pending.seen = pm_store_snapshot_id(write->store);
  write->pending.overwrite = pm_retain(write->overwrite);
  return PAIMON_OK;
}

paimon_status pm_write_enter(paimon_write *write, paimon_error *err) {
  if (write->fork_depth != paimon_os_fork_depth()) {
    return pm_invalid(err, "a write that began before fork() cannot go on in the child");
  }
  if (write->failure.status != PAIMON_OK) {
    *err = write->failure;
    return err->status;
  }
  if (write->table != NULL) {
    return PAIMON_OK;
  }
  return write->builder->streams ? move_to_latest(write, err)
                                 : pm_invalid(err, "a batch write prepares only one commit");
}

paimon_status pm_write_end_on_failure(paimon_write *write, paimon_status status,
                                      const paimon_error *err) {
  if (status != PAIMON_OK && write->failure.status == PAIMON_OK) {
    write->failure = *err;
  }
  return status;
}

void pm_write_invalidate_view(paimon_write *write) {
  if (write->pending.view != NULL) {
    pm_release(write->pending.view);
    write->pending.view = NULL;
  }
}

void paimon_write_depend_on_snapshot(paimon_write *write) {
  write->pending.depends = true;
}

paimon_status paimon_write_overwrite(paimon_write *write, const paimon_option *partition,
                                     size_t count, paimon_error *err) {
  pm_pending *p = &write->pending;
  PM_TRY(pm_write_enter(write, err));
  if (p->overwrite != NULL || p->edits > 0) {
    return pm_invalid(err,
                      "an overwrite cannot follow another, an update or a delete in one commit");
  }
  PM_TRY(pm_store_permits_for_now(write->store, PM_ACTION_OVERWRITE, err));
  PM_TRY(pm_write_check_can_overwrite(write, err));
  pm_overwrite *overwrite;
  paimon_status status = pm_overwrite_new(&overwrite, write->store, partition, count, err);
  for (size_t i = 0; status == PAIMON_OK && i < PM_POINTER_COUNT(p->buckets); i++) {
    pm_bucket *bucket = PM_POINTERS(p->buckets, pm_bucket)[i];
    pm_bucket_forget_keys(write, bucket);
    if (bucket->rows > 0) {
      status = pm_overwrite_check_partition(overwrite, write->store, bucket->partition->name, err);
    }
  }
  if (status == PAIMON_OK) {
    p->overwrite = pm_retain(overwrite);
    pm_write_invalidate_view(write);
  }
  pm_release(overwrite);
  return status;
}

paimon_status paimon_write_check_keeps_rows(bool *keeps_first, paimon_write *write,
                                            paimon_error *err) {
  PM_TRY(pm_write_enter(write, err));
  const pm_store *store = write->store;
  *keeps_first = store->settings.first_row;
  if (write->rules.kind_field != PM_ABSENT) {
    return pm_unsupported(
        err, "'%s' has a rowkind.field, so a row may be ignored or delete another", store->path);
  }
  if (store->settings.buckets == PM_BUCKET_POSTPONE) {
    return pm_unsupported(err, "'%s' has bucket=-2, so new rows are hidden until it is compacted",
                          store->path);
  }
  if (store->settings.hides_level_zero && pm_store_is_write_only(store)) {
    return pm_unsupported(err,
                          "'%s' is write-only, so new rows are hidden until it is compacted; open "
                          "it with 'write-only'=false",
                          store->path);
  }
  return PAIMON_OK;
}
