/* Columns under `blob-descriptor-field`, which store where a blob is instead of its bytes. */
#pragma once

#include "engine/data/vector/vector.h"
#include "engine/meta/history/branch.h"

/* The bytes that each descriptor points at, which the branch's table must be allowed to read. */
paimon_status pm_blobs_fetch(paimon_vector **out, const pm_branch *branch,
                             const paimon_vector *descriptors, paimon_error *err);
