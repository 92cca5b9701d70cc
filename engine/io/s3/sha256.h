/* SHA-256 and its HMAC, for signing requests. libcurl exports neither. */
#pragma once

#include "engine/base/bytes.h"

typedef struct pm_digest {
  uint8_t bytes[32];
} pm_digest;

typedef struct pm_digest_text {
  char text[65];
} pm_digest_text;

pm_digest pm_sha256(pm_slice bytes);
pm_digest pm_hmac_sha256(pm_slice key, pm_slice message);
pm_digest_text pm_digest_hex(pm_digest digest);
