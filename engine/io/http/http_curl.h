/* One attempt at a request: all that knows of libcurl. */
#pragma once

#include "engine/base/os/system.h"
#include "engine/io/http/http.h"

typedef struct pm_http_attempt {
  const pm_http *http;
  const pm_http_request *request;
  pm_http_reply *reply;
  int64_t began; /* When the first attempt did, by pm_steady_millis. */
  bool sent;     /* Some of the request left this machine. */
  bool passing;  /* The failure is of a kind that may not happen again. */
} pm_http_attempt;

paimon_status pm_http_try(pm_http_attempt *attempt, paimon_error *err);
/* Whether a request that `began` then is to stop. */
paimon_status pm_http_check(const pm_http *http, int64_t began, bool patient, paimon_error *err);
