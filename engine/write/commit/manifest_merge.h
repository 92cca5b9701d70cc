/* Merges small manifests, so that a snapshot has few manifests and few entries for deleted
 * files. */
#pragma once

#include "engine/write/commit/changes.h"

/* Merges the last few of `metas`, a buffer of pm_manifest_meta, if there are enough small ones. A
 * manifest that we cannot rewrite without loss is left alone, and so are all before it. */
paimon_status pm_manifests_merge(pm_buffer *metas, pm_changes *changes, const pm_store *store,
                                 paimon_error *err);
