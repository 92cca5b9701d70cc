/* Decides whether a table can be written, and whether its committed rows are visible yet. */
#pragma once

#include "engine/meta/manifest/manifest.h"

/* Fails if we cannot write to the table, and names the option or column that prevents it. */
paimon_status pm_store_check_writable(const pm_store *store, paimon_error *err);

/* Whether the table's writers leave compaction and expiry to another job. */
static inline bool pm_store_is_write_only(const pm_store *store) {
  return pm_opt_is(&store->options, PM_OPT_WRITE_ONLY, "true");
}

/* Whether the file's rows are committed, but hidden from readers until a compaction. */
static inline bool pm_entry_is_hidden(const pm_store *store, const pm_entry *entry) {
  return entry->bucket == PM_BUCKET_POSTPONE ||
         (store->settings.hides_level_zero && entry->file.level == 0);
}

/* Returns the error for an `action` that reads the table and would miss its hidden rows. */
paimon_status pm_refuse_hidden_rows(const pm_store *store, const char *action, paimon_error *err);
