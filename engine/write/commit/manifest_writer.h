/* Writes manifests, manifest lists and index manifests, in the table's `manifest.format`. Each call
 * records its files in `changes`, for deletion if the commit fails, and uses that set's arena. */
#pragma once

#include "engine/write/commit/changes.h"

/* Writes one file from an array of pm_manifest_meta, pm_entry or pm_index_entry, as `kind` says. */
paimon_status pm_manifest_write(pm_manifest_name *out, pm_changes *changes, const pm_store *store,
                                pm_manifest_kind kind, const void *entries, size_t count,
                                paimon_error *err);
/* Writes the entries to as many manifests as `manifest.target-file-size` requires, and appends a
 * pm_manifest_meta for each manifest to `metas`. */
paimon_status pm_manifests_write(pm_buffer *metas, pm_changes *changes, const pm_store *store,
                                 const pm_entry *entries, size_t count, paimon_error *err);

/* Merges the last few of `metas`, a buffer of pm_manifest_meta, if there are enough small ones. A
 * manifest that we cannot rewrite without loss is left alone, and so are all before it. */
paimon_status pm_manifests_merge(pm_buffer *metas, pm_changes *changes, const pm_store *store,
                                 paimon_error *err);

/* Tells whether a file has fields that we do not know, and would lose if we rewrote it. */
paimon_status pm_manifest_has_unknown_fields(bool *out, const pm_store *store,
                                             pm_manifest_kind kind, pm_manifest_name name,
                                             paimon_error *err);
