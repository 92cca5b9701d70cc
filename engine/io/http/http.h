/* HTTP and HTTPS, through a libcurl that is loaded by the first request. Certificates are always
 * verified and redirects never followed. Thread-safe, and usable on both sides of a fork(). */
#pragma once

#include "engine/io/fs.h"

/* Connections that are kept between requests. Reference-counted (engine/base/object.h). */
typedef struct pm_http_pool pm_http_pool;

paimon_status pm_http_pool_new(pm_http_pool **out, paimon_error *err);

/* The settings for requests. They come from pm_storage_settings. */
typedef struct pm_http {
  pm_http_pool *pool;
  const char *ca_file; /* NULL means the system's certificate authorities. */
  int64_t connect_millis;
  int64_t stall_millis; /* An attempt fails if 16 KiB take longer than this to transfer. */
  int64_t retries;
  /* The application's way to cancel. Unlike the thread's own check (pm_io_check), it is polled only
   * once a request has lasted a second, so quick clean-up requests still work after a cancel. */
  pm_interrupt interrupt;
} pm_http;

typedef struct pm_http_request {
  const char *method;
  const char *url;            /* It must be percent-encoded already. */
  const char *const *headers; /* Each is "Name: value". Errors never quote the values. */
  size_t header_count;
  pm_slice body;
  size_t limit;   /* A longer reply is an error. 0 stands for PM_MAX_METADATA_BYTES. */
  void *to;       /* If not NULL, has room for `limit` bytes and takes the body of a 2xx reply. */
  bool once;      /* Never retry once the server may have acted on it (see `uncertain` below). */
  bool no_resend; /* Stops libcurl's own silent retry, which would not set `uncertain`. */
  bool patient;   /* For clean-up: no kind of interrupt stops the request in its first second. */
} pm_http_request;

/* Zero-initialised is empty. It can be used for one request after another. */
typedef struct pm_http_reply {
  int code;
  pm_buffer headers;
  pm_buffer body;
  size_t size; /* The size of the body, whether it went to `body` or to the request's `to`. */
  /* An attempt was sent, and got a 5xx or no whole reply. The server may have acted on it, or may
   * yet do so. This is set on failure too. */
  bool uncertain;
} pm_http_reply;

/* Succeeds with any whole reply, whatever its code. Tries again, with back-off, after 408, 429,
 * 500, 502, 503, 504, a cut connection or a time-out, and gives the last outcome. Fails with
 * PAIMON_IO or PAIMON_INTERRUPTED, naming the host but not the path. Release `reply` either way. */
paimon_status pm_http_send(pm_http_reply *reply, const pm_http *http,
                           const pm_http_request *request, paimon_error *err);
/* A header's value, borrowed from `reply`; `data` is NULL if there is none. */
pm_slice pm_http_header(const pm_http_reply *reply, const char *name);
/* Reads the next line, including its line break. */
pm_slice pm_input_line(pm_input *in);
void pm_http_reply_release(pm_http_reply *reply);

/* Waits before a retry, for callers that retry by themselves. The wait grows with `failures`. */
paimon_status pm_http_back_off(const pm_http *http, int64_t failures, paimon_error *err);

/* Appends `text`, percent-encoding all but letters, digits, "-._~" and the characters in `kept`. */
void pm_url_encode(pm_buffer *out, pm_slice text, const char *kept);
/* Appends `text` with each %XX decoded, and + as a space. */
void pm_url_decode(pm_buffer *out, pm_slice text);
