/* Sends signed requests to an S3 server, retries them, and turns its errors into messages. */
#include <xxhash.h>

#include "engine/base/unique.h"
#include "engine/io/s3/s3.h"
#include "engine/io/s3/s3_xml.h"

paimon_status pm_s3_begin(pm_s3_call *call, const pm_fs *fs, const char *url, paimon_error *err) {
  *call = (pm_s3_call){.fs = (const pm_s3_fs *)fs, .url = url};
  const pm_s3_family family = pm_s3_family_of(url);
  if (family == PM_S3_FAMILIES) {
    return pm_unsupported(err, "a table in an object store may not name a file outside of one");
  }
  PM_TRY(pm_s3_place_of(&call->place, &call->arena, url, err));
  return pm_s3_current_account(&call->account, call->fs, family, NULL, err);
}

paimon_status pm_s3_end(pm_s3_call *call, paimon_status status, const char *action,
                        paimon_error *err) {
  pm_http_reply_release(&call->reply);
  pm_release(call->account);
  pm_arena_release(&call->arena);
  if (status == PAIMON_OK || status == PAIMON_INTERRUPTED) {
    return status;
  }
  /* Keep the secret out of the message if the URL has the form s3://key:secret@bucket. */
  const char *host = strstr(call->url, "://");
  const char *at = strrchr(call->url, '@');
  const bool has_user = host != NULL && at != NULL && host[3 + strcspn(host + 3, ":@/")] != '/';
  return pm_within(status, err, "cannot %s '%s'", action, has_user ? at : call->url);
}

bool pm_s3_error_is(const pm_s3_call *call, const char *code) {
  const pm_slice error = pm_xml_first(pm_buffer_slice(&call->reply.body), "Error");
  return call->reply.code >= 300 && pm_slice_is(pm_xml_first(error, "Code"), code);
}

static paimon_status send_signed(pm_s3_call *call, const pm_s3_request *request,
                                 paimon_error *err) {
  enum { LONG_WAIT_MILLIS = 1000 };
  const int64_t began = pm_now_millis();
  pm_arena arena = {0};
  pm_http_request signed_request;
  paimon_status status =
      pm_s3_sign(&signed_request, &arena, call->account, &call->place, request, began, err);
  if (status == PAIMON_OK) {
    status = pm_http_send(&call->reply, &call->account->http, &signed_request, err);
    const int64_t now = pm_now_millis();
    const bool unanswered = status != PAIMON_OK || call->reply.code >= 500;
    call->fs->servers->gave_up_at = unanswered && now - began >= LONG_WAIT_MILLIS ? now : 0;
  }
  pm_arena_release(&arena);
  return status;
}

/* Fetches the credentials again. `*changed` says whether the session token is a new one. */
static paimon_status renew(bool *changed, pm_s3_call *call, paimon_error *err) {
  pm_s3_account *before = call->account;
  pm_s3_account *after;
  PM_TRY(pm_s3_current_account(&after, call->fs, pm_s3_family_of(call->url), before, err));
  *changed =
      after->session_token != NULL && strcmp(after->session_token, before->session_token) != 0;
  call->account = after;
  pm_release(before);
  return PAIMON_OK;
}

paimon_status pm_s3_send(pm_s3_call *call, const pm_s3_request *request, paimon_error *err) {
  bool uncertain = false;
  call->was_head = strcmp(request->method, "HEAD") == 0;
  for (int64_t failures = 0;; failures++) {
    const paimon_status status = send_signed(call, request, err);
    uncertain = call->reply.uncertain = uncertain || call->reply.uncertain;
    PM_TRY(status);
    const int code = call->reply.code;
    /* S3 has these temporary failures besides those that pm_http_send retries. */
    bool again =
        failures < call->account->http.retries &&
        (pm_s3_error_is(call, "RequestTimeout") || pm_s3_error_is(call, "OperationAborted") ||
         pm_s3_error_is(call, "ConditionalRequestConflict"));
    if (again) {
      PM_TRY(pm_http_back_off(&call->account->http, failures, err));
    } else if (failures == 0 && (code == 400 || code == 403) &&
               call->account->session_token != NULL) {
      PM_TRY(renew(&again, call, err));
    }
    if (!again) {
      return PAIMON_OK;
    }
  }
}

/* Returns the advice that ends the message for the last reply, or NULL when out of memory. */
static const char *advice(pm_s3_call *call) {
  const pm_s3_account *account = call->account;
  const int code = call->reply.code;
  pm_slice region = pm_http_header(&call->reply, "x-amz-bucket-region");
  if (region.size == 0 && pm_s3_error_is(call, "AuthorizationHeaderMalformed")) {
    region = pm_xml_first(pm_buffer_slice(&call->reply.body), "Region");
  }
  if (code < 500 && region.size > 0 && region.size < 64 && !pm_slice_is(region, account->region)) {
    return pm_arena_format(&call->arena, "; set s3.region to '%.*s'", (int)region.size,
                           region.data);
  }
  if (code / 100 == 3) {
    return "; redirects are not followed, so check s3.endpoint and s3.region";
  }
  if (pm_s3_error_is(call, "RequestTimeTooSkewed")) {
    return "; set this machine's clock";
  }
  if (code == 401 || code == 403 || pm_s3_error_is(call, "ExpiredToken")) {
    return account->access_key == NULL
               ? "; the request was anonymous: set s3.access-key and s3.secret-key, the AWS_ "
                 "variables or a profile (instance roles are not looked up)"
               : pm_arena_format(&call->arena, "; check the keys from %s, and what they permit",
                                 account->source);
  }
  return code == 429 || (code >= 500 && code != 501) ? "; try later, or raise http.retries" : "";
}

paimon_status pm_s3_check_reply(pm_s3_call *call, paimon_error *err) {
  const int code = call->reply.code;
  if (code / 100 == 2) {
    return PAIMON_OK;
  }
  const pm_slice error = pm_xml_first(pm_buffer_slice(&call->reply.body), "Error");
  const char *name = pm_xml_text(&call->arena, error, "Code");
  const char *words = pm_xml_text(&call->arena, error, "Message");
  const char *hint = advice(call);
  PM_ALLOCATED(name);
  PM_ALLOCATED(words);
  PM_ALLOCATED(hint);
  /* A gateway whose store is down may answer 404 too, but it gives no error code. */
  const bool absent = code == 404 && (name[0] != 0 || call->was_head);
  const paimon_status status = absent ? PAIMON_NOT_FOUND : PAIMON_IO;
  pm_error_set(err, status, "HTTP %d%s%.60s%s%.300s%s%s", code, name[0] != 0 ? " " : "", name,
               words[0] != 0 ? " (" : "", words, words[0] != 0 ? ")" : "", hint);
  for (char *c = err->message; *c != 0; c++) {
    *c = (char)(*c >= ' ' && *c <= '~' ? *c : '?');
  }
  pm_error_hide(err, call->account->access_key);
  pm_error_hide(err, call->account->secret_key);
  pm_error_hide(err, call->account->session_token);
  return pm_within(status, err, "%s", call->account->host);
}

paimon_status pm_s3_send_checked(pm_s3_call *call, const pm_s3_request *request,
                                 paimon_error *err) {
  PM_TRY(pm_s3_send(call, request, err));
  return pm_s3_check_reply(call, err);
}

uint64_t pm_s3_bucket_hash(const pm_s3_call *call) {
  const char *const parts[] = {call->account->host, call->account->base, call->place.bucket};
  uint64_t hash = 0;
  for (size_t i = 0; i < PM_COUNT(parts); i++) {
    hash = XXH3_64bits_withSeed(parts[i], strlen(parts[i]), hash);
  }
  return hash;
}

pm_slice pm_s3_unquote(pm_slice tag) {
  return tag.size >= 2 && tag.data[0] == '"' && tag.data[tag.size - 1] == '"'
             ? (pm_slice){tag.data + 1, tag.size - 2}
             : tag;
}
