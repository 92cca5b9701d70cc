/* Object stores that speak S3, as a pm_fs whose paths are whole URLs. A directory is a prefix that
 * some key has. */
#pragma once

#include "engine/io/s3/s3_sign.h"

/* What has been learnt about servers. A storage shares it with those derived from it. */
typedef struct pm_s3_memory {
  _Atomic uint64_t honest[16]; /* Hashes of the buckets that were seen to honour If-None-Match. */
  _Atomic int64_t gave_up_at;  /* When a request last ended unanswered after a long wait, or 0. */
} pm_s3_memory;

typedef struct pm_s3_fs {
  pm_fs fs;
  void *owner; /* The shared object that holds this. */
  /* The caller releases `*out`. `expired`, if not NULL, is one that the server has turned down. */
  paimon_status (*account)(pm_s3_account **out, void *owner, pm_s3_family family,
                           const pm_s3_account *expired, paimon_error *err);
  pm_s3_memory *memory;
} pm_s3_fs;

/* For `fs` above. */
extern const pm_fs pm_s3_functions;
