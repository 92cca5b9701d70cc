/* The file system for object stores that speak the S3 protocol. Its paths are whole URLs, and a
 * directory is a prefix that some key has. */
#pragma once

#include "engine/io/s3/s3_sign.h"
#include "engine/io/storage.h"

/* What has been learnt about servers. */
typedef struct pm_s3_servers {
  _Atomic uint64_t tested[16]; /* Hashes of the buckets that were seen to honour If-None-Match. */
  _Atomic int64_t gave_up_at;  /* When a request last ended unanswered after a long wait, or 0. */
} pm_s3_servers;

typedef struct pm_s3_fs {
  pm_fs fs;
  pm_storage *storage;      /* It owns this struct, so an open file retains the storage. */
  pm_s3_servers *servers;   /* Derived storages share those of their parent. */
  pm_s3_account **accounts; /* The last one made for each family. Guarded by pm_storage_lock. */
} pm_s3_fs;

extern const pm_scheme pm_s3_schemes[PM_S3_FAMILIES];

/* Gives the account for `family`, which the caller releases. It makes a new one if the last is due
 * for renewal, or if it is `refused`, which is NULL or an account that the server has rejected. */
paimon_status pm_s3_current_account(pm_s3_account **out, const pm_s3_fs *fs, pm_s3_family family,
                                    const pm_s3_account *refused, paimon_error *err);
