/* Writes manifests, their lists and index manifests, in the table's `manifest.format`. */
#pragma once

#include "engine/write/commit/changes.h"

/* `owner` owns the files, and its arena holds what the results point at. */

/* One file of `count` lines of that kind. */
paimon_status pm_manifest_write(pm_manifest_name *out, pm_changes *owner, const pm_store *store,
                                pm_manifest_kind kind, const void *lines, size_t count,
                                paimon_error *err);
/* As many manifests as the entries need; appends a pm_manifest_meta to `metas` for each. */
paimon_status pm_manifests_write(pm_buffer *metas, pm_changes *owner, const pm_store *store,
                                 const pm_entry *entries, size_t count, paimon_error *err);

/* Whether a file has fields that writing its lines again would drop. */
paimon_status pm_manifest_has_unknown_fields(bool *out, const pm_store *store,
                                             pm_manifest_kind kind, pm_manifest_name name,
                                             paimon_error *err);
