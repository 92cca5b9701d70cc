/* Reads the columns listed in the option blob-descriptor-field, which hold a blob's location. */
#pragma once

#include "engine/data/vector/vector.h"
#include "engine/meta/history/branch.h"

/* Fetches the bytes that each descriptor points at. The table must be allowed to read that path. */
paimon_status pm_blobs_fetch(paimon_vector **out, const pm_branch *branch,
                             const paimon_vector *descriptors, paimon_error *err);
