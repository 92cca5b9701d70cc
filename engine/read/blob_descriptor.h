/* Columns under `blob-descriptor-field`, which store where a blob is instead of its bytes. */
#ifndef PAIMON_READ_BLOB_DESCRIPTOR_H
#define PAIMON_READ_BLOB_DESCRIPTOR_H

#include "engine/data/vector.h"
#include "engine/io/storage.h"

/* The bytes that each descriptor points at, for a table on `from`. */
paimon_status pm_blobs_fetch(paimon_vector **out, pm_storage *storage, const pm_fs *from,
                             const paimon_vector *descriptors, paimon_error *err);

#endif
