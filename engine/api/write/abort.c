/* Removing the files of messages that will not be committed. */
#include "engine/meta/catalog/catalog_table.h"
#include "engine/meta/paths/paths.h"
#include "engine/upkeep/clean/references.h"
#include "engine/write/write_builder.h"

static paimon_status offer_entries(pm_sweep *sweep, pm_buffer *folder, const pm_buffer *entries,
                                   paimon_error *err) {
  for (size_t i = 0; i < PM_ITEM_COUNT(*entries, pm_entry); i++) {
    const pm_entry *entry = PM_ITEMS(*entries, pm_entry) + i;
    folder->size = 0;
    PM_TRY(pm_path_of_bucket(folder, sweep->store, entry->partition, entry->bucket, err));
    folder->size--;
    PM_ALLOCATED(pm_buffer_string(folder));
    PM_TRY(pm_sweep_offer(sweep, (const char *)folder->data, entry->file.name, err));
    for (size_t k = 0; k < entry->file.extra_files.count; k++) {
      PM_TRY(
          pm_sweep_offer(sweep, (const char *)folder->data, entry->file.extra_files.items[k], err));
    }
  }
  return PAIMON_OK;
}

static bool is_open(const paimon_commit_message *message) {
  return message != NULL && !message->keep_files && !message->aborted;
}

/* Another process may have published a copy, and the bytes may name any file at all, so only the
 * table can tell what is unused. This takes the first message and all others for its table. */
static void abort_copied(paimon_commit_message *const *messages, size_t count) {
  const pm_store *store = messages[0]->store;
  pm_sweep sweep;
  pm_buffer folder = {0};
  paimon_error ignored; /* What stays is an orphan, which harms no reader. */
  paimon_status status = PAIMON_OK;
  pm_sweep_init(&sweep, store, NULL);
  for (size_t i = 0; i < count; i++) {
    paimon_commit_message *message = messages[i];
    if (is_open(message) && message->copied && pm_message_is_for(message, store)) {
      message->aborted = true;
      PM_STEP(offer_entries(&sweep, &folder, &message->changes.added, &ignored));
      PM_STEP(offer_entries(&sweep, &folder, &message->changes.changelog, &ignored));
    }
  }
  /* Where a server keeps the snapshots, the directory may lack the one that names the files. */
  if (sweep.candidates.size > 0 && !pm_catalog_keeps_snapshots(&store->branch)) {
    PM_STEP(pm_keep_held(&sweep, (pm_holders){.whole_manifests = true}, &ignored));
    PM_STEP(pm_sweep_remove_candidates(&sweep, &ignored));
  }

done:
  pm_buffer_release(&folder);
  pm_sweep_end(NULL, &sweep, "abort a commit to", status, &ignored);
}

void paimon_commit_abort(paimon_commit_message *const *messages, size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (is_open(messages[i]) && messages[i]->copied) {
      abort_copied(messages + i, count - i);
    } else if (is_open(messages[i])) {
      pm_changes_discard(&messages[i]->changes, messages[i]->store);
      messages[i]->aborted = true;
    }
  }
}
