/* An account says which server an object store's requests go to, and which keys sign them. It is
 * made from a context's settings, the AWS_ variables, profile files, or a catalog's credentials. A
 * table's URL cannot choose the server: its scheme only selects the account of a pm_s3_family. */
#pragma once

#include "engine/io/storage_settings.h"

typedef enum pm_s3_family {
  PM_S3_AMAZON,     /* s3://, s3a://, s3n:// */
  PM_S3_OSS,        /* oss://, with the fs.oss. settings if there are any */
  PM_S3_COMPATIBLE, /* gs://, cos:// and so on, which never go to Amazon's endpoint */
  PM_S3_FAMILIES,
} pm_s3_family;

/* Returns PM_S3_FAMILIES if the scheme of `url` is not served through the S3 protocol. */
pm_s3_family pm_s3_family_of(const char *url);

typedef enum pm_s3_style { PM_S3_EITHER, PM_S3_PATH_STYLE, PM_S3_HOST_STYLE } pm_s3_style;

/* Reference-counted (engine/base/object.h). */
typedef struct pm_s3_account {
  pm_object object;
  pm_arena arena;
  const pm_storage_settings *settings;
  pm_http http;
  bool secure;
  const char *host; /* It includes the port, if there is one. */
  const char *base; /* The endpoint's path. It is empty, or starts with a slash and ends without. */
  pm_s3_style style;
  const char *region;
  const char *access_key; /* NULL for anonymous access. */
  const char *secret_key;
  const char *session_token;
  const char *source; /* Where the keys came from, for messages. */
  size_t part_size;
  int64_t renew_millis; /* When to read the sources again, in milliseconds since 1970. */
  int64_t expires_millis;
} pm_s3_account;

/* `vended` is NULL, or the settings that a catalog sent. They count only if they have keys. */
paimon_status pm_s3_account_new(pm_s3_account **out, pm_s3_family family,
                                const pm_storage_settings *settings, const pm_options *vended,
                                paimon_error *err);
