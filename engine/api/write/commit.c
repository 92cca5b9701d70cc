/* The public commit. It combines the messages into one change set, publishes that through
 * engine/write/commit/commit.h, and then compacts the table and expires snapshots. */
#include <inttypes.h>

#include "engine/base/advice.h"
#include "engine/meta/paths/paths.h"
#include "engine/upkeep/clean/expire.h"
#include "engine/upkeep/compact/follow_up.h"
#include "engine/write/write_builder.h"

struct paimon_commit {
  const paimon_write_builder *builder;
  const pm_store *store;
  const pm_overwrite *overwrite;
  int64_t snapshot_id;
  int64_t checked; /* Snapshots up to this id need no search for a duplicate of our commit. */
  bool has_committed;
  int64_t last_identifier;
  pm_interrupt interrupt;
  paimon_error compaction_error;
  pm_buffer reads; /* Of pm_reads. */

  /* These members are in use from staging until the compaction and expiry have run. */
  pm_held messages;
  pm_changes changes;
  pm_commit_request request;
  pm_staged *staged;       /* NULL once it is published. */
  pm_follow_up *follow_up; /* The compactions that follow the commit. */
};

paimon_status paimon_commit_new(paimon_commit **out, const paimon_write_builder *builder,
                                paimon_error *err) {
  paimon_commit *commit = *out = calloc(1, sizeof *commit);
  PM_ALLOCATED(commit);
  commit->builder = pm_retain(builder);
  commit->store = builder->table->store;
  commit->overwrite = pm_retain(builder->overwrite);
  commit->checked = pm_store_snapshot_id(commit->store);
  return PAIMON_OK;
}

static void unstage(paimon_commit *commit) {
  pm_follow_up_free(commit->follow_up);
  commit->follow_up = NULL;
  pm_staged_free(commit->staged);
  commit->staged = NULL;
  pm_changes_release(&commit->changes);
  pm_held_release(&commit->messages);
}

void paimon_commit_free(paimon_commit *commit) {
  if (commit != NULL) {
    unstage(commit);
    pm_buffer_release(&commit->reads);
    pm_release(commit->overwrite);
    pm_release(commit->builder);
    free(commit);
  }
}

paimon_status paimon_commit_depend_on_reads(paimon_commit *commit, const paimon_read_set *set,
                                            size_t count, paimon_error *err) {
  if (commit->follow_up != NULL || count > paimon_read_set_count(set)) {
    return pm_invalid(err, "a commit can depend only on reads in the set, and before it is staged");
  }
  return pm_buffer_push(&commit->reads, &(pm_reads){set, count}, sizeof(pm_reads), err);
}

/* Fails if a file of the message is gone. Orphan removal deletes the files of a message that has
 * waited too long, and so does aborting another copy of a serialized message. */
static paimon_status check_files_exist(const paimon_commit_message *message, paimon_error *err) {
  const pm_buffer *lists[] = {&message->changes.added, &message->changes.changelog};
  for (size_t l = 0; l < PM_COUNT(lists); l++) {
    for (size_t i = 0; i < PM_ITEM_COUNT(*lists[l], pm_entry); i++) {
      const pm_entry *entry = PM_ITEMS(*lists[l], pm_entry) + i;
      for (size_t k = 0; k <= entry->file.extra_files.count; k++) {
        pm_file *file;
        PM_TRY(pm_open_data(&file, message->store, entry,
                            k == 0 ? NULL : entry->file.extra_files.items[k - 1], err));
        pm_release(file);
      }
    }
  }
  return PAIMON_OK;
}

static paimon_status add_message(paimon_commit *commit, const pm_overwrite **overwrite,
                                 const paimon_commit_message *message, paimon_error *err) {
  pm_commit_request *request = &commit->request;
  if (!pm_message_is_for(message, commit->store)) {
    return pm_invalid(err, "a message for '%s' cannot be committed to '%s'",
                      message->store->branch.path, commit->store->branch.path);
  }
  bool repeated = message->keep_files || message->aborted;
  for (size_t i = 0; i < PM_ITEM_COUNT(commit->messages.objects, void *); i++) {
    repeated |= PM_ITEMS(commit->messages.objects, const void *)[i] == message;
  }
  if (repeated) {
    return pm_invalid(err, "a message has been committed or aborted before");
  }
  /* Use the write's store, to check the files against the schema that they were written in. */
  if (commit->messages.objects.size == 0) {
    request->store = message->store;
  }
  if (message->depends) {
    request->depends = true;
    request->since = PM_MIN(request->since, message->seen);
  }
  if (message->copied) {
    request->copied = true;
    request->copied_since = PM_MIN(request->copied_since, message->seen);
    PM_TRY(check_files_exist(message, err));
  }
  if (*overwrite != NULL && message->overwrite != NULL &&
      !pm_overwrite_equal(*overwrite, message->overwrite, commit->store)) {
    return pm_invalid(err, "the parts of one commit overwrite different partitions");
  }
  *overwrite = *overwrite != NULL ? *overwrite : message->overwrite;
  PM_TRY(pm_hold(&commit->messages, pm_retain(message), err));
  return pm_changes_include(&commit->changes, &message->changes, false, err);
}

static paimon_status check_overwrite(const paimon_commit *commit, const pm_overwrite *overwrite,
                                     paimon_error *err) {
  const pm_changes *changes = &commit->changes;
  if (pm_changes_touch_files(changes)) {
    return pm_invalid(err, "an update or a delete cannot be part of an overwrite");
  }
  for (size_t i = 0; i < PM_ITEM_COUNT(changes->added, pm_entry); i++) {
    PM_TRY(pm_overwrite_check_partition(overwrite, commit->store,
                                        PM_ITEMS(changes->added, pm_entry)[i].partition, err));
  }
  return PAIMON_OK;
}

/* The snapshot's "operation": Spark's name for a statement with these effects (PM_INSERTS etc.). */
static const char *operation_of(unsigned effects) {
  switch (effects) {
    case 0:
    case PM_INSERTS:
      return "WRITE";
    case PM_UPDATES:
      return "UPDATE";
    case PM_DELETES:
      return "DELETE";
    default:
      return "MERGE";
  }
}

/* Tells whether a commit with no changes still makes a snapshot. */
static paimon_status publishes_empty(bool *out, const pm_options *options, bool streams,
                                     paimon_error *err) {
  if (streams) {
    return pm_opt_flag(out, options, PM_OPT_COMMIT_FORCE_CREATE_SNAPSHOT, err);
  }
  bool ignores = true;
  PM_TRY(pm_opt_flag(&ignores, options, PM_OPT_SNAPSHOT_IGNORE_EMPTY_COMMIT, err));
  *out = !ignores;
  return PAIMON_OK;
}

static paimon_status stage(paimon_commit *commit, int64_t identifier,
                           paimon_commit_message *const *messages, size_t count,
                           paimon_error *err) {
  const bool streams = commit->builder->streams;
  if (commit->has_committed && !streams) {
    return pm_invalid(err, "a batch commit works only once");
  }
  if (commit->has_committed && identifier <= commit->last_identifier) {
    return pm_invalid(err, "identifier %" PRId64 " does not follow %" PRId64, identifier,
                      commit->last_identifier);
  }
  pm_commit_request *request = &commit->request;
  *request = (pm_commit_request){.store = commit->store,
                                 .changes = &commit->changes,
                                 .user = commit->builder->user,
                                 .identifier = streams ? identifier : PAIMON_BATCH_IDENTIFIER,
                                 .since = INT64_MAX,
                                 .once = streams,
                                 .once_since = commit->checked,
                                 .copied_since = INT64_MAX,
                                 .reads = PM_ITEMS(commit->reads, pm_reads),
                                 .read_count = PM_ITEM_COUNT(commit->reads, pm_reads)};
  PM_TRY(publishes_empty(&request->even_if_empty, &commit->store->options, streams, err));
  unsigned effects = 0;
  const pm_overwrite *overwrite = commit->overwrite;
  for (size_t i = 0; i < count; i++) {
    PM_TRY(add_message(commit, &overwrite, messages[i], err));
    effects |= messages[i]->effects;
  }
  request->operation = overwrite != NULL ? "OVERWRITE" : operation_of(effects);
  PM_TRY(pm_messages_check(commit->store, messages, count, err));
  if (overwrite != NULL) {
    PM_TRY(check_overwrite(commit, overwrite, err));
    request->kind = PM_COMMIT_OVERWRITE;
    request->overwrite = overwrite;
  }
  PM_TRY(pm_commit_stage(&commit->staged, request, err));
  return pm_follow_up_stage(&commit->follow_up, request, commit->staged, err);
}

paimon_status paimon_commit_stage(paimon_commit *commit, int64_t identifier,
                                  paimon_commit_message *const *messages, size_t count,
                                  paimon_error *err) {
  unstage(commit);
  commit->snapshot_id = 0;
  commit->compaction_error.status = PAIMON_OK;
  const paimon_status status = stage(commit, identifier, messages, count, err);
  if (status != PAIMON_OK) {
    unstage(commit);
  }
  return status;
}

void paimon_commit_set_interrupt(paimon_commit *commit, bool (*interrupted)(void *context),
                                 void *context) {
  commit->interrupt = (pm_interrupt){interrupted, context};
}

paimon_status paimon_commit_publish_snapshot(paimon_commit *commit, paimon_error *err) {
  if (commit->staged == NULL) {
    return pm_invalid(err, "no commit is staged");
  }
  paimon_commit_message *const *messages =
      PM_ITEMS(commit->messages.objects, paimon_commit_message *);
  const size_t count = PM_ITEM_COUNT(commit->messages.objects, void *);
  for (size_t i = 0; i < count; i++) {
    if (messages[i]->aborted || messages[i]->keep_files) {
      unstage(commit);
      return pm_invalid(err, "a message has been committed or aborted since it was staged");
    }
  }
  pm_commit_outcome outcome;
  const paimon_status status = pm_commit_publish(&outcome, commit->staged, err);
  for (size_t i = 0; i < count; i++) {
    messages[i]->keep_files = outcome.keep_files;
    messages[i]->uncertain = (outcome.keep_files || messages[i]->uncertain) && status != PAIMON_OK;
  }
  if (status != PAIMON_OK) {
    unstage(commit);
    return status;
  }
  commit->has_committed = true;
  commit->last_identifier = commit->request.identifier;
  commit->snapshot_id = outcome.snapshot_id;
  if (commit->snapshot_id > 0) {
    commit->checked = commit->snapshot_id;
  }
  pm_follow_up_publish(commit->follow_up, outcome.as_staged);
  pm_staged_free(commit->staged);
  commit->staged = NULL;
  return PAIMON_OK;
}

static bool is_published(const paimon_commit *commit) {
  return commit->follow_up != NULL && commit->staged == NULL;
}

paimon_status paimon_commit_reveal_rows(paimon_commit *commit, paimon_error *err) {
  paimon_error cause;
  if (!is_published(commit)) {
    return pm_invalid(err, "no commit has been published");
  }
  if (pm_follow_up_reveal(commit->follow_up, &cause) == PAIMON_OK) {
    return PAIMON_OK;
  }
  unstage(commit);
  /* Never report this as a conflict, because the caller would then write the rows again. */
  return pm_fail(err, PAIMON_IO,
                 "snapshot %" PRId64
                 " is committed, so do not write its rows again; but they stay hidden until the "
                 "next write, or until you %s: %s",
                 commit->snapshot_id, pm_advice()->compact, cause.message);
}

void paimon_commit_run_upkeep(paimon_commit *commit) {
  if (!is_published(commit)) {
    return;
  }
  commit->compaction_error.status =
      pm_follow_up_compact(commit->follow_up, commit->interrupt, &commit->compaction_error);
  if (commit->snapshot_id > 0) {
    pm_expire_after_commit(commit->request.store);
  }
  unstage(commit);
}

paimon_status paimon_commit_publish(paimon_commit *commit, paimon_error *err) {
  PM_TRY(paimon_commit_publish_snapshot(commit, err));
  PM_TRY(paimon_commit_reveal_rows(commit, err));
  paimon_commit_run_upkeep(commit);
  return PAIMON_OK;
}

paimon_status paimon_commit_commit(paimon_commit *commit, int64_t identifier,
                                   paimon_commit_message *const *messages, size_t count,
                                   paimon_error *err) {
  PM_TRY(paimon_commit_stage(commit, identifier, messages, count, err));
  return paimon_commit_publish(commit, err);
}

int64_t paimon_commit_snapshot_id(const paimon_commit *commit) {
  return commit->snapshot_id;
}

const paimon_error *paimon_commit_compaction_error(const paimon_commit *commit) {
  return commit->compaction_error.status == PAIMON_OK ? NULL : &commit->compaction_error;
}

paimon_status paimon_commit_filter_and_commit(bool *committed, paimon_commit *commit,
                                              int64_t identifier,
                                              paimon_commit_message *const *messages, size_t count,
                                              paimon_error *err) {
  bool before;
  *committed = false;
  identifier = commit->builder->streams ? identifier : PAIMON_BATCH_IDENTIFIER;
  PM_TRY(paimon_table_was_committed(&before, commit->builder->table, commit->builder->user,
                                    identifier, err));
  if (before) {
    /* The job may have crashed after that commit, before the compaction that reveals its rows. */
    return pm_reveal_latest(commit->store, err);
  }
  for (size_t i = 0; i < count; i++) {
    if (!messages[i]->copied) { /* For `copied` messages, add_message makes this check. */
      PM_TRY(check_files_exist(messages[i], err));
    }
  }
  for (size_t i = 0; i < count; i++) {
    messages[i]->keep_files = messages[i]->keep_files && !messages[i]->uncertain;
  }
  const paimon_status status = paimon_commit_commit(commit, identifier, messages, count, err);
  /* Keep the files even if this commit fails, if an earlier try may have published them. */
  for (size_t i = 0; i < count; i++) {
    messages[i]->keep_files = messages[i]->keep_files || messages[i]->uncertain;
  }
  *committed = status == PAIMON_OK;
  return status;
}
