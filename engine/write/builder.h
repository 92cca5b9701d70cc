/* What the writes and the commit of one job share, and what passes between them. */
#ifndef PAIMON_WRITE_BUILDER_H
#define PAIMON_WRITE_BUILDER_H

#include "engine/paimon_write.h"
#include "engine/read/table.h"
#include "engine/write/commit.h"

/* A pm_overwrite that is shared (engine/base/object.h). */
typedef struct pm_replacement {
  pm_object object;
  pm_arena arena;
  pm_overwrite scope;
} pm_replacement;

paimon_status pm_replacement_new(pm_replacement **out, const pm_store *store,
                                 const paimon_option *partition, size_t count, paimon_error *err);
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
  const pm_store *store; /* As of the snapshot that the write saw. */
  pm_changes changes;
  const pm_replacement *replacement;
  bool depends;
  bool keep_files; /* It was published, or may have been. */
  bool uncertain;  /* The latter. */
  bool aborted;
};

static inline int64_t pm_store_snapshot_id(const pm_store *store) {
  return store->snapshot == NULL ? 0 : store->snapshot->id;
}

static inline bool pm_store_is_write_only(const pm_store *store) {
  const char *key =
      pm_option(&store->options, "write-only") != NULL ? "write-only" : "write.compaction-skip";
  return pm_option_is(&store->options, key, "", "true");
}

#endif
