/* Keeps the number of a snapshot's manifests, and of their dead lines, small. */
#pragma once

#include "engine/write/commit/changes.h"

/* Replaces the last few of `metas`, a buffer of pm_manifest_meta, with fewer, if that is due. It
 * leaves alone a manifest with fields that we do not know, and all before it. */
paimon_status pm_manifests_merge(pm_buffer *metas, pm_changes *owner, const pm_store *store,
                                 paimon_error *err);
