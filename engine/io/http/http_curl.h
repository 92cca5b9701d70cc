/* Makes one attempt at a request. Only http_curl.c knows of libcurl. */
#pragma once

#include "engine/base/os/system.h"
#include "engine/io/http/http.h"

typedef struct pm_http_attempt {
  const pm_http *http;
  const pm_http_request *request;
  pm_http_reply *reply;
  int64_t began;  /* When the first attempt began, by pm_steady_millis. */
  bool sent;      /* Some of the request left this machine. */
  bool transient; /* The failure is of a kind that a retry may overcome. */
} pm_http_attempt;

paimon_status pm_http_try(pm_http_attempt *attempt, paimon_error *err);
/* Fails with PAIMON_INTERRUPTED if a request that started at `began` should stop now. */
paimon_status pm_http_check(const pm_http *http, int64_t began, bool patient, paimon_error *err);
