/* A commit message carries the files of one write to the commit that publishes them. */
#pragma once

#include "engine/write/commit/changes.h"
#include "engine/write/commit/overwrite.h"
#include "paimonlite/paimon_write.h"

/* The ways in which a write changes rows, as bits. */
enum { PM_INSERTS = 1, PM_UPDATES = 2, PM_DELETES = 4, PM_ALL_EFFECTS = 7 };

/* Reference-counted (engine/base/object.h). */
struct paimon_commit_message {
  pm_object object;
  const pm_store *store; /* The write's store, or that of the builder that deserialized this. */
  int64_t seen;          /* The id of the snapshot that the write began with. */
  pm_changes changes;
  const pm_overwrite *overwrite; /* NULL unless the write is an overwrite. */
  unsigned effects;              /* PM_INSERTS, PM_UPDATES and PM_DELETES. */
  bool depends;                  /* Whether the rows were computed from the snapshot `seen`. */
  bool keep_files;               /* Whether the message was published, or may have been. */
  bool uncertain; /* Whether a commit of it failed in a way that leaves the outcome unknown. */
  bool aborted;
  /* Whether it was serialized or deserialized. Another process may then have committed or aborted a
   * copy, which `keep_files`, `uncertain` and `aborted` do not show. */
  bool copied;
};

paimon_status pm_message_new(paimon_commit_message **out, const pm_store *store, paimon_error *err);

static inline bool pm_message_is_for(const paimon_commit_message *message, const pm_store *store) {
  return strcmp(message->store->branch.path, store->branch.path) == 0;
}

/* Fails unless the messages can be part of one commit. They cannot if they name a file twice, or if
 * two of them have records in one bucket whose order would matter. */
paimon_status pm_messages_check(const pm_store *store, paimon_commit_message *const *messages,
                                size_t count, paimon_error *err);
