/* Builds the URL and headers of an S3 request, and signs it with Signature Version 4. */
#pragma once

#include "engine/io/s3/s3_account.h"

enum { PM_S3_MOST_PARAMETERS = 6, PM_S3_MOST_HEADERS = 2 };

typedef struct pm_s3_request {
  const char *method;
  bool on_bucket;                             /* The request is for the bucket, not an object. */
  paimon_option query[PM_S3_MOST_PARAMETERS]; /* Sorted by key. NULL values are left out. */
  paimon_option headers[PM_S3_MOST_HEADERS];  /* Keys in lower case. NULL values are left out. */
  pm_slice body;
  size_t limit; /* This and the next three members are as in pm_http_request. */
  void *to;
  bool no_resend;
  bool patient;
} pm_s3_request;

typedef struct pm_s3_place {
  const char *bucket;
  const char *key; /* It has no slash at either end, and is empty for the bucket itself. */
} pm_s3_place;

/* Splits "scheme://bucket/key". Refuses a name that could redirect a request to another place. */
paimon_status pm_s3_place_of(pm_s3_place *out, pm_arena *arena, const char *url, paimon_error *err);

paimon_status pm_s3_sign(pm_http_request *out, pm_arena *arena, const pm_s3_account *account,
                         const pm_s3_place *place, const pm_s3_request *request, int64_t now_millis,
                         paimon_error *err);
