#include "engine/io/http/http_curl.h"

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>
#include <inttypes.h>

#include "engine/base/limits.h"
#include "engine/base/options/options.h"
#include "engine/base/os/thread.h"

enum {
  POLL_MILLIS = 20,
  MOST_IDLE = 72,
  MOST_HEADER_BYTES = 256 << 10,
  MOST_ERROR_BYTES = 64 << 10, /* The longest body that an error reply may have. */
  PROGRESS_BYTES = 16 << 10,
  TRANSFER_BUFFER_BYTES = 256 << 10,
};

/* ---- Loading ---- */

/* clang-format off */
#define CURL_FUNCTIONS(X) \
  X(global_init) X(easy_init) X(easy_reset) X(easy_setopt) X(easy_getinfo) X(easy_cleanup) \
  X(easy_strerror) X(multi_init) X(multi_add_handle) X(multi_remove_handle) X(multi_perform) \
  X(multi_poll) X(multi_info_read) X(multi_cleanup) X(slist_append) X(slist_free_all)
/* clang-format on */

#define DECLARE(name) __typeof__(curl_##name) *(name);
static struct {
  bool ready;
  CURL_FUNCTIONS(DECLARE)
} curl;

static void load_curl(void) {
  void *library = pm_library_load(PM_LIBRARY_CURL);
  size_t missing = 0;
  if (library != NULL) {
#define FIND(name) missing += (curl.name = pm_library_function(library, "curl_" #name)) == NULL;
    CURL_FUNCTIONS(FIND)
    curl.ready = missing == 0 && curl.global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK;
  }
}

static paimon_status need_curl(paimon_error *err) {
  static pm_once once = PM_ONCE_INIT;
  pm_run_once(&once, load_curl);
  return curl.ready ? PAIMON_OK
                    : pm_unsupported(err,
                                     "libcurl.so.4, version 7.66 or later, cannot be loaded; "
                                     "install it (libcurl4 on Debian and Ubuntu)");
}

/* ---- Connections ---- */

/* libcurl's handles for one request at a time. The multi handle keeps the connections open. */
typedef struct channel {
  CURL *easy;
  CURLM *multi;
  unsigned fork_depth; /* paimon_os_fork_depth() at creation, to detect an inherited handle. */
} channel;

/* It uses atomics and no lock, since fork() could copy a lock while it is held. */
struct pm_http_pool {
  pm_object object;
  _Atomic(channel *) idle[MOST_IDLE];
};

/* A forked child abandons inherited handles: closing them would end the parent's TLS sessions. */
static void channel_free(channel *c) {
  if (c != NULL && c->fork_depth == paimon_os_fork_depth()) {
    curl.easy_cleanup(c->easy);
    curl.multi_cleanup(c->multi);
  }
  free(c);
}

static void pool_clear(void *self) {
  pm_http_pool *pool = self;
  for (size_t i = 0; i < MOST_IDLE; i++) {
    if (pool->idle[i] != NULL) {
      const bool was_blocked = pm_sigpipe_block();
      channel_free(pool->idle[i]);
      pm_sigpipe_restore(was_blocked);
    }
  }
}

paimon_status pm_http_pool_new(pm_http_pool **out, paimon_error *err) {
  PM_ALLOCATED(*out = pm_object_new(sizeof **out, pool_clear));
  return PAIMON_OK;
}

/* Returns an idle channel or a new one; NULL when out of memory. */
static channel *take_channel(pm_http_pool *pool) {
  for (size_t i = 0; i < MOST_IDLE; i++) {
    channel *idle = atomic_exchange(&pool->idle[i], NULL);
    if (idle != NULL && idle->fork_depth == paimon_os_fork_depth()) {
      return idle;
    }
    channel_free(idle);
  }
  channel *c = malloc(sizeof *c);
  if (c != NULL) {
    *c = (channel){curl.easy_init(), curl.multi_init(), paimon_os_fork_depth()};
    if (c->easy == NULL || c->multi == NULL) {
      channel_free(c);
      return NULL;
    }
  }
  return c;
}

static void return_channel(pm_http_pool *pool, channel *c) {
  curl.easy_reset(c->easy);
  for (size_t i = 0; i < MOST_IDLE; i++) {
    channel *none = NULL;
    if (atomic_compare_exchange_strong(&pool->idle[i], &none, c)) {
      return;
    }
  }
  channel_free(c);
}

/* ---- One transfer ---- */

typedef struct transfer {
  pm_http_attempt *attempt;
  channel *channel;
  struct curl_slist *headers;
  size_t limit;
  size_t header_bytes;
  bool too_long;
  char detail[CURL_ERROR_SIZE];
} transfer;

static int reply_code(const transfer *t) {
  long code = 0;
  curl.easy_getinfo(t->channel->easy, CURLINFO_RESPONSE_CODE, &code);
  return (int)code;
}

static size_t take_header(const char *data, size_t one, size_t size, void *self) {
  (void)one;
  transfer *t = self;
  pm_buffer *headers = &t->attempt->reply->headers;
  if (size >= 5 && memcmp(data, "HTTP/", 5) == 0) {
    headers->size = 0; /* The headers so far were those of a proxy or an interim reply. */
  }
  pm_buffer_append(headers, data, size);
  t->header_bytes += size;
  t->too_long = t->header_bytes > MOST_HEADER_BYTES;
  return t->too_long || headers->failed ? 0 : size;
}

static size_t take_body(const char *data, size_t one, size_t size, void *self) {
  (void)one;
  transfer *t = self;
  pm_http_reply *reply = t->attempt->reply;
  uint8_t *to = t->attempt->request->to;
  const bool success = reply_code(t) / 100 == 2;
  const size_t limit = success ? t->limit : PM_MAX(t->limit, (size_t)MOST_ERROR_BYTES);
  if (size > limit - reply->size) {
    t->too_long = true;
    return 0;
  }
  if (success && to != NULL) {
    pm_copy(to + reply->size, data, size);
  } else {
    pm_buffer_append(&reply->body, data, size);
  }
  reply->size += size;
  return reply->body.failed ? 0 : size;
}

static bool add_header(transfer *t, const char *header) {
  struct curl_slist *longer = curl.slist_append(t->headers, header);
  t->headers = longer != NULL ? longer : t->headers;
  return longer != NULL;
}

#define SET(option, value) (curl.easy_setopt(t->channel->easy, CURLOPT_##option, value) == CURLE_OK)

static bool set_method(transfer *t, const pm_http_request *request) {
  if (strcmp(request->method, "HEAD") == 0) {
    return SET(NOBODY, 1L);
  }
  if (request->body.size == 0 && request->method[0] != 'P') {
    return SET(CUSTOMREQUEST, request->method);
  }
  bool typed = false;
  for (size_t i = 0; i < request->header_count; i++) {
    typed |= pm_same_letters(request->headers[i], "content-type:", 13);
  }
  return (typed || add_header(t, "Content-Type: application/octet-stream")) &&
         add_header(t, "Expect:") && SET(CUSTOMREQUEST, request->method) &&
         SET(POSTFIELDSIZE_LARGE, (curl_off_t)request->body.size) &&
         SET(POSTFIELDS, request->body.size == 0 ? "" : (const char *)request->body.data);
}

static bool configure(transfer *t) {
  const pm_http *http = t->attempt->http;
  const pm_http_request *request = t->attempt->request;
  bool ok = set_method(t, request);
  for (size_t i = 0; ok && i < request->header_count; i++) {
    ok = add_header(t, request->headers[i]);
  }
#if LIBCURL_VERSION_NUM >= 0x075700
  (void)SET(QUICK_EXIT, 1L); /* Without this, giving up would wait for a stalled DNS lookup. */
#endif
  /* libcurl silently resends if a reused connection breaks. A fresh connection prevents that. */
  return ok && SET(FRESH_CONNECT, (long)(request->once || request->no_resend)) &&
         SET(URL, request->url) && SET(PATH_AS_IS, 1L) && SET(NOSIGNAL, 1L) &&
         SET(HTTPHEADER, t->headers) && SET(USERAGENT, "paimonlite/" PAIMON_VERSION) &&
         SET(ERRORBUFFER, t->detail) && SET(HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1) &&
         SET(TCP_KEEPALIVE, 1L) && SET(BUFFERSIZE, (long)TRANSFER_BUFFER_BYTES) &&
         SET(CONNECTTIMEOUT_MS, (long)http->connect_millis) && SET(HEADERFUNCTION, take_header) &&
         SET(HEADERDATA, t) && SET(WRITEFUNCTION, take_body) && SET(WRITEDATA, t) &&
         (http->ca_file == NULL || SET(CAINFO, http->ca_file));
}

static int64_t bytes_moved(const transfer *t) {
  curl_off_t uploaded = 0;
  curl.easy_getinfo(t->channel->easy, CURLINFO_SIZE_UPLOAD_T, &uploaded);
  return uploaded + (int64_t)t->attempt->reply->size;
}

static bool is_transient(CURLcode code) {
  return code == CURLE_COULDNT_CONNECT || code == CURLE_COULDNT_RESOLVE_HOST ||
         code == CURLE_OPERATION_TIMEDOUT || code == CURLE_PARTIAL_FILE ||
         code == CURLE_GOT_NOTHING || code == CURLE_SEND_ERROR || code == CURLE_RECV_ERROR ||
         code == CURLE_SSL_CONNECT_ERROR || code == CURLE_SEND_FAIL_REWIND ||
         code == CURLE_WEIRD_SERVER_REPLY;
}

static paimon_status conclude(transfer *t, CURLcode code, paimon_error *err) {
  const pm_http_reply *reply = t->attempt->reply;
  PM_TRY(pm_buffer_check(&reply->headers, err));
  PM_TRY(pm_buffer_check(&reply->body, err));
  if (t->too_long) {
    return pm_fail(err, PAIMON_IO, "the reply is longer than the %zu bytes expected", t->limit);
  }
  if (code != CURLE_OK) {
    t->attempt->transient = is_transient(code);
    return pm_fail(err, PAIMON_IO, "%s%s", t->detail[0] != 0 ? t->detail : curl.easy_strerror(code),
                   code == CURLE_PEER_FAILED_VERIFICATION
                       ? "; to trust a private authority, set http.ca-file"
                       : "");
  }
  /* libcurl reports success if the connection closes in the middle of the headers. */
  const pm_buffer *head = &reply->headers;
  if (head->size < 3 || (memcmp(head->data + head->size - 3, "\n\r\n", 3) != 0 &&
                         memcmp(head->data + head->size - 2, "\n\n", 2) != 0)) {
    t->attempt->transient = true;
    return pm_fail(err, PAIMON_IO, "the connection closed within the reply's headers");
  }
  return PAIMON_OK;
}

static paimon_status drive(transfer *t, paimon_error *err) {
  const pm_http *http = t->attempt->http;
  CURLM *multi = t->channel->multi;
  int64_t moved = 0;
  int64_t moved_at = pm_steady_millis();
  for (int running; curl.multi_perform(multi, &running) == CURLM_OK;) {
    if (running == 0) {
      const CURLMsg *message = curl.multi_info_read(multi, &running);
      return conclude(t, message != NULL ? message->data.result : CURLE_FAILED_INIT, err);
    }
    PM_TRY(pm_http_check(http, t->attempt->began, t->attempt->request->patient, err));
    if (bytes_moved(t) - moved >= PROGRESS_BYTES) {
      moved = bytes_moved(t);
      moved_at = pm_steady_millis();
    } else if (pm_steady_millis() - moved_at > http->stall_millis) {
      t->attempt->transient = true;
      return pm_fail(err, PAIMON_IO, "timed out after %" PRId64 " ms (http.timeout)",
                     http->stall_millis);
    }
    if (curl.multi_poll(multi, NULL, 0, POLL_MILLIS, NULL) != CURLM_OK) {
      break;
    }
  }
  return pm_fail(err, PAIMON_IO, "libcurl failed");
}

static paimon_status run(transfer *t, paimon_error *err) {
  const channel *c = t->channel;
  if (!configure(t) || curl.multi_add_handle(c->multi, c->easy) != CURLM_OK) {
    return pm_fail(err, PAIMON_IO, "libcurl refuses the request");
  }
  const paimon_status status = drive(t, err);
  long request_size = 0;
  curl_off_t ready_micros = 0;
  curl.easy_getinfo(c->easy, CURLINFO_REQUEST_SIZE, &request_size);
  curl.easy_getinfo(c->easy, CURLINFO_PRETRANSFER_TIME_T, &ready_micros);
  t->attempt->sent = request_size > 0 || ready_micros > 0;
  t->attempt->reply->code = status == PAIMON_OK ? reply_code(t) : 0;
  curl.multi_remove_handle(c->multi, c->easy);
  return status;
}

/* The size of "scheme://host:port" at the start of `url`. It is 0 if the scheme is not HTTP or
 * HTTPS, or if the URL has a user name. */
static int origin_size(const char *url) {
  const size_t scheme = strncmp(url, "https://", 8) == 0  ? 8
                        : strncmp(url, "http://", 7) == 0 ? 7
                                                          : 0;
  const size_t host = strcspn(url + scheme, "/?#");
  return scheme == 0 || host == 0 || memchr(url + scheme, '@', host) != NULL ? 0
                                                                             : (int)(scheme + host);
}

paimon_status pm_http_try(pm_http_attempt *attempt, paimon_error *err) {
  const pm_http_request *request = attempt->request;
  pm_http_reply *reply = attempt->reply;
  reply->size = reply->body.size = reply->headers.size = 0;
  const int origin = origin_size(request->url);
  if (origin == 0) {
    return pm_invalid(err, "a server's URL must start with http:// or https://, and hold no user");
  }
  PM_TRY(pm_http_check(attempt->http, attempt->began, request->patient, err));
  PM_TRY(need_curl(err));
  transfer t = {.attempt = attempt,
                .channel = take_channel(attempt->http->pool),
                .limit = request->limit == 0 ? PM_MAX_METADATA_BYTES : request->limit};
  PM_ALLOCATED(t.channel);
  /* Some of libcurl's TLS libraries raise SIGPIPE when they write to a closed socket. */
  const bool was_blocked = pm_sigpipe_block();
  const paimon_status status = run(&t, err);
  return_channel(attempt->http->pool, t.channel);
  pm_sigpipe_restore(was_blocked);
  curl.slist_free_all(t.headers);
  return status == PAIMON_IO ? pm_within(status, err, "%.*s", origin, request->url) : status;
}
