/* Deletes the files of commit messages that will not be committed. */
#include "engine/meta/catalog/catalog_table.h"
#include "engine/meta/paths/paths.h"
#include "engine/upkeep/clean/references.h"
#include "engine/write/write_builder.h"

static paimon_status add_candidates(pm_sweep *sweep, pm_buffer *folder, const pm_buffer *entries,
                                    paimon_error *err) {
  for (size_t i = 0; i < PM_ITEM_COUNT(*entries, pm_entry); i++) {
    const pm_entry *entry = PM_ITEMS(*entries, pm_entry) + i;
    folder->size = 0;
    PM_TRY(pm_path_of_bucket(folder, sweep->store, entry->partition, entry->bucket, err));
    folder->size--;
    PM_ALLOCATED(pm_buffer_string(folder));
    PM_TRY(pm_add_candidate(sweep, (const char *)folder->data, entry->file.name, err));
    for (size_t k = 0; k < entry->file.extra_files.count; k++) {
      PM_TRY(pm_add_candidate(sweep, (const char *)folder->data, entry->file.extra_files.items[k],
                              err));
    }
  }
  return PAIMON_OK;
}

static bool can_abort(const paimon_commit_message *message) {
  return message != NULL && !message->keep_files && !message->aborted;
}

/* Aborts the `copied` messages (those serialized or deserialized) for the first message's table.
 * Another process may have committed a copy of one, and deserialized bytes can name any file. So a
 * file is deleted only if no snapshot or tag of the table refers to it. */
static void abort_copied(paimon_commit_message *const *messages, size_t count) {
  const pm_store *store = messages[0]->store;
  pm_sweep sweep;
  pm_buffer folder = {0};
  paimon_error ignored; /* A file that is left behind harms no reader. */
  paimon_status status = PAIMON_OK;
  pm_sweep_init(&sweep, store, NULL);
  for (size_t i = 0; i < count; i++) {
    paimon_commit_message *message = messages[i];
    if (can_abort(message) && message->copied && pm_message_is_for(message, store)) {
      message->aborted = true;
      PM_STEP(add_candidates(&sweep, &folder, &message->changes.added, &ignored));
      PM_STEP(add_candidates(&sweep, &folder, &message->changes.changelog, &ignored));
    }
  }
  /* Delete nothing if a catalog service does the commits: we may not see all its snapshots. */
  if (sweep.candidates.size > 0 && !pm_catalog_keeps_snapshots(&store->branch)) {
    PM_STEP(pm_keep_referenced(&sweep, (pm_keep_scope){.whole_manifests = true}, &ignored));
    PM_STEP(pm_remove_candidates(&sweep, &ignored));
  }

done:
  pm_buffer_release(&folder);
  pm_sweep_end(NULL, &sweep, status, &ignored);
}

void paimon_commit_abort(paimon_commit_message *const *messages, size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (can_abort(messages[i]) && messages[i]->copied) {
      abort_copied(messages + i, count - i);
    } else if (can_abort(messages[i])) {
      pm_changes_discard(&messages[i]->changes, messages[i]->store);
      messages[i]->aborted = true;
    }
  }
}
