#include "engine/io/s3/s3_sign.h"

#include "engine/base/os/system.h"
#include "engine/io/s3/sha256.h"

#define HOST_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789-"

/* Over TLS, a larger body is sent as UNSIGNED-PAYLOAD: TLS protects it, and hashing is slow. */
enum { MOST_HASHED_OVER_TLS = 1 << 20 };

paimon_status pm_s3_place_of(pm_s3_place *out, pm_arena *arena, const char *url,
                             paimon_error *err) {
  const char *scheme_end = strstr(url, "://");
  const char *rest = scheme_end == NULL ? "" : scheme_end + 3;
  const size_t size = strspn(rest, HOST_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZ._");
  if (size == 0 || rest[0] == '.' || (rest[size] != 0 && rest[size] != '/')) {
    return pm_invalid(err,
                      "a bucket's name has only letters, digits, dots, dashes and underscores");
  }
  char *key = PM_NEW(arena, char, strlen(rest) + 1);
  PM_ALLOCATED(out->key = key);
  PM_ALLOCATED(out->bucket = pm_arena_copy(arena, rest, size));
  size_t length = 0;
  for (rest += size; *(rest += strspn(rest, "/")) != 0;) {
    const size_t part = strcspn(rest, "/");
    if (part <= 2 && strspn(rest, ".") == part) {
      return pm_invalid(err, "an object's path may not hold '.' or '..'");
    }
    if (length > 0) {
      key[length++] = '/';
    }
    memcpy(key + length, rest, part);
    length += part;
    rest += part;
  }
  return PAIMON_OK;
}

/* Whether to address the bucket as bucket.host rather than host/bucket. */
static bool is_host_style(const pm_s3_account *account, const char *bucket) {
  const char *host = account->host;
  const bool is_domain =
      strchr(host, '.') != NULL && host[0] != '[' && host[strspn(host, "0123456789.:")] != 0;
  return account->style == PM_S3_EITHER ? is_domain && bucket[strspn(bucket, HOST_LETTERS)] == 0
                                        : account->style == PM_S3_HOST_STYLE;
}

typedef struct signing {
  pm_arena *arena;
  pm_buffer text; /* Scratch space for the text that is being built. */
  const char *host;
  const char *path;
  const char *query;
  const char *payload;
  char time[sizeof "20000101T000000Z"];
  paimon_option headers[PM_S3_MOST_HEADERS + 5];
  size_t header_count;
} signing;

/* Moves the scratch text into the arena. Returns NULL when out of memory. */
static const char *keep(signing *s) {
  const char *kept = s->text.failed ? NULL : pm_arena_copy(s->arena, s->text.data, s->text.size);
  s->text.size = 0;
  return kept;
}

static paimon_status address(signing *s, const pm_s3_account *account, const pm_s3_place *place,
                             const pm_s3_request *request, paimon_error *err) {
  const bool in_host = is_host_style(account, place->bucket);
  PM_ALLOCATED(s->host = in_host ? pm_arena_format(s->arena, "%s.%s", place->bucket, account->host)
                                 : account->host);
  pm_buffer_format(&s->text, "%s/%s", account->base, in_host ? "" : place->bucket);
  if (!request->on_bucket) {
    /* With an empty key, a PUT would create a bucket and a DELETE would remove one. */
    if (place->key[0] == 0) {
      return pm_invalid(err, "it is a bucket, not a file");
    }
    pm_buffer_text(&s->text, in_host ? "" : "/");
    pm_url_encode(&s->text, pm_slice_of(place->key), "/");
  }
  PM_ALLOCATED(s->path = keep(s));
  for (size_t i = 0; i < PM_S3_MOST_PARAMETERS; i++) {
    if (request->query[i].value != NULL) {
      pm_buffer_format(&s->text, "%s%s=", s->text.size > 0 ? "&" : "", request->query[i].key);
      pm_url_encode(&s->text, pm_slice_of(request->query[i].value), "");
    }
  }
  PM_ALLOCATED(s->query = keep(s));
  return PAIMON_OK;
}

/* Inserts a header in sorted order, unless its value is NULL. */
static void add_header(signing *s, const char *name, const char *value) {
  if (value == NULL) {
    return;
  }
  size_t at = s->header_count++;
  for (; at > 0 && strcmp(s->headers[at - 1].key, name) > 0; at--) {
    s->headers[at] = s->headers[at - 1];
  }
  s->headers[at] = (paimon_option){name, value};
}

static paimon_status authorize(signing *s, const pm_s3_account *account, const char *method,
                               paimon_error *err) {
  for (size_t i = 0; i < s->header_count; i++) {
    pm_buffer_format(&s->text, "%s%s", i > 0 ? ";" : "", s->headers[i].key);
  }
  const char *names = keep(s);
  const char *scope =
      pm_arena_format(s->arena, "%.8s/%s/s3/aws4_request", s->time, account->region);
  const char *secret = pm_arena_format(s->arena, "AWS4%s", account->secret_key);
  PM_ALLOCATED(names);
  PM_ALLOCATED(scope);
  PM_ALLOCATED(secret);
  pm_buffer_format(&s->text, "%s\n%s\n%s\n", method, s->path, s->query);
  for (size_t i = 0; i < s->header_count; i++) {
    pm_buffer_format(&s->text, "%s:%s\n", s->headers[i].key, s->headers[i].value);
  }
  pm_buffer_format(&s->text, "\n%s\n%s", names, s->payload);
  const pm_digest_text canonical = pm_digest_hex(pm_sha256(pm_buffer_slice(&s->text)));
  s->text.size = 0;
  pm_buffer_format(&s->text, "AWS4-HMAC-SHA256\n%s\n%s\n%s", s->time, scope, canonical.text);
  const char *signed_text = keep(s);
  PM_ALLOCATED(signed_text);
  const char *const chain[] = {account->region, "s3", "aws4_request", signed_text};
  pm_digest digest = pm_hmac_sha256(pm_slice_of(secret), (pm_slice){(const uint8_t *)s->time, 8});
  for (size_t i = 0; i < PM_COUNT(chain); i++) {
    digest = pm_hmac_sha256((pm_slice){digest.bytes, sizeof digest.bytes}, pm_slice_of(chain[i]));
  }
  const pm_digest_text signature = pm_digest_hex(digest);
  const char *value =
      pm_arena_format(s->arena, "AWS4-HMAC-SHA256 Credential=%s/%s, SignedHeaders=%s, Signature=%s",
                      account->access_key, scope, names, signature.text);
  PM_ALLOCATED(value);
  add_header(s, "authorization", value);
  return PAIMON_OK;
}

static paimon_status add_credentials(signing *s, const pm_s3_account *account,
                                     const pm_s3_request *request, int64_t now_millis,
                                     paimon_error *err) {
  if (!pm_format_utc(s->time, sizeof s->time, "%Y%m%dT%H%M%SZ", now_millis)) {
    return pm_invalid(err, "the system's clock is far off");
  }
  s->payload = "UNSIGNED-PAYLOAD";
  if (!account->secure || request->body.size <= MOST_HASHED_OVER_TLS) {
    const pm_digest_text hash = pm_digest_hex(pm_sha256(request->body));
    PM_ALLOCATED(s->payload = pm_arena_text(s->arena, hash.text));
  }
  add_header(s, "x-amz-content-sha256", s->payload);
  add_header(s, "x-amz-date", s->time);
  add_header(s, "x-amz-security-token", account->session_token);
  return authorize(s, account, request->method, err);
}

static paimon_status sign(pm_http_request *out, signing *s, const pm_s3_account *account,
                          const pm_s3_place *place, const pm_s3_request *request,
                          int64_t now_millis, paimon_error *err) {
  PM_TRY(address(s, account, place, request, err));
  add_header(s, "host", s->host);
  for (size_t i = 0; i < PM_S3_MOST_HEADERS; i++) {
    add_header(s, request->headers[i].key, request->headers[i].value);
  }
  if (account->access_key != NULL) {
    PM_TRY(add_credentials(s, account, request, now_millis, err));
  }
  const char **lines = PM_NEW(s->arena, const char *, s->header_count);
  PM_ALLOCATED(lines);
  for (size_t i = 0; i < s->header_count; i++) {
    PM_ALLOCATED(lines[i] =
                     pm_arena_format(s->arena, "%s: %s", s->headers[i].key, s->headers[i].value));
  }
  *out = (pm_http_request){
      .method = request->method,
      .url = pm_arena_format(s->arena, "%s://%s%s%s%s", account->secure ? "https" : "http", s->host,
                             s->path, s->query[0] != 0 ? "?" : "", s->query),
      .headers = lines,
      .header_count = s->header_count,
      .body = request->body,
      .limit = request->limit,
      .to = request->to,
      .no_resend = request->no_resend,
      .patient = request->patient};
  PM_ALLOCATED(out->url);
  return PAIMON_OK;
}

paimon_status pm_s3_sign(pm_http_request *out, pm_arena *arena, const pm_s3_account *account,
                         const pm_s3_place *place, const pm_s3_request *request, int64_t now_millis,
                         paimon_error *err) {
  signing s = {.arena = arena};
  const paimon_status status = sign(out, &s, account, place, request, now_millis, err);
  pm_buffer_release(&s.text);
  return status;
}
