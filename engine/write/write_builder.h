/* What the writes and the commit of one job share, and what passes between them. */
#pragma once

#include "engine/read/table.h"
#include "engine/write/commit/commit.h"
#include "paimonlite/paimon_write.h"

/* A pm_overwrite that is shared (engine/base/object.h). */
typedef struct pm_replacement {
  pm_object object;
  pm_arena arena;
  pm_options partition; /* As it was given. */
  pm_overwrite scope;
} pm_replacement;

paimon_status pm_replacement_new(pm_replacement **out, const pm_store *store,
                                 const paimon_option *partition, size_t count, paimon_error *err);
bool pm_replacement_equal(const pm_replacement *a, const pm_replacement *b, const pm_store *store);
/* Fails if rows for this partition have no place in the overwrite. `replacement` may be NULL. */
paimon_status pm_replacement_admits(const pm_replacement *replacement, const pm_store *store,
                                    pm_slice partition, paimon_error *err);

/* Shared (engine/base/object.h); its users take `replacement` as it is when they are made. */
struct paimon_write_builder {
  pm_object object;
  const paimon_table *table;
  char *user;
  bool streams;
  const pm_replacement *replacement;
};

/* Shared (engine/base/object.h). */
struct paimon_commit_message {
  pm_object object;
  const pm_store *store; /* The write's, or that of the builder that deserialized it. */
  int64_t seen;          /* The snapshot that the write saw. */
  pm_changes changes;
  const pm_replacement *replacement;
  unsigned effects; /* PM_INSERTS and the like. */
  bool depends;
  bool keep_files; /* It was published, or may have been. */
  bool uncertain;  /* The latter. */
  bool aborted;
  bool copied; /* It has been to or from bytes, so the three above may not be the whole story. */
};

paimon_status pm_message_new(paimon_commit_message **out, const pm_store *store, paimon_error *err);

static inline bool pm_message_is_for(const paimon_commit_message *message, const pm_store *store) {
  return strcmp(message->store->branch.path, store->branch.path) == 0;
}

/* Fails if the messages name a file twice, or if two have records for one bucket whose order would
 * matter. */
paimon_status pm_messages_check(const pm_store *store, paimon_commit_message *const *messages,
                                size_t count, paimon_error *err);

static inline bool pm_store_is_write_only(const pm_store *store) {
  return pm_opt_is(&store->options, PM_OPT_WRITE_ONLY, "true");
}
