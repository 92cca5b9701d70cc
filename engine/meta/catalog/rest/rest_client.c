#include "engine/meta/catalog/rest/rest_client.h"

#include "engine/base/advice.h"

#include <xxhash.h>

enum { LONGEST_REPLY = 64 << 20, MOST_HEADERS = 32 };

paimon_status pm_rest_options(pm_options *out, pm_arena *arena, const pm_json *object,
                              paimon_error *err) {
  const bool is_object = cJSON_IsObject(object);
  paimon_option *items = PM_NEW(arena, paimon_option, (size_t)cJSON_GetArraySize(object));
  PM_ALLOCATED(items);
  *out = (pm_options){items, 0};
  for (const pm_json *member = is_object ? object->child : NULL; member != NULL;
       member = member->next) {
    if (!cJSON_IsNull(member) && !cJSON_IsArray(member) && !cJSON_IsObject(member)) {
      items[out->count++] = (paimon_option){member->string, pm_json_text(member)};
    }
  }
  return PAIMON_OK;
}

void pm_rest_add_text(pm_json *object, const char *name, const char *text) {
  if (text == NULL) {
    pm_json_add_null(object, name);
  } else {
    pm_json_add_string(object, name, text);
  }
}

pm_cache_key pm_rest_cache_key(const pm_storage_settings *settings, const char *kind,
                               pm_slice name) {
  uint64_t seed = XXH3_64bits(kind, strlen(kind));
  for (size_t i = 0; i < settings->options.count; i++) {
    const paimon_option *setting = &settings->options.items[i];
    seed = XXH3_64bits_withSeed(setting->key, strlen(setting->key), seed);
    seed = XXH3_64bits_withSeed(setting->value, strlen(setting->value), seed);
  }
  const XXH128_hash_t hash = XXH3_128bits_withSeed(name.data, name.size, seed);
  return (pm_cache_key){{hash.low64, hash.high64}, PM_CACHED_CATALOG, seed, 0};
}

/* ---- The check that keeps the token from going to another server ---- */

static pm_slice without_last_slashes(pm_slice uri) {
  while (uri.size > 0 && uri.data[uri.size - 1] == '/') {
    uri.size--;
  }
  return uri;
}

/* The messages may quote `uri`, because the caller has checked that it holds no password. */
static paimon_status check_configured(const pm_options *settings, const char *uri,
                                      paimon_error *err) {
  const char *configured = pm_option(settings, "uri");
  if (configured == NULL) {
    return pm_invalid(err,
                      "the catalog '%s' is not configured: if you trust it, %s or give it "
                      "as the setting 'uri'",
                      uri, pm_advice()->open_catalog);
  }
  if (!pm_slice_is(without_last_slashes(pm_slice_of(configured)), uri)) {
    return pm_invalid(err,
                      "the catalog '%s' is not the configured one, '%s': to use it, change the "
                      "settings 'uri' and 'token'",
                      uri, configured);
  }
  return pm_option_is(settings, "token.provider", "bear", "bear")
             ? PAIMON_OK
             : pm_unsupported(err, "the token.provider '%s' is not supported; 'bear' is",
                              pm_option(settings, "token.provider"));
}

/* ---- Requests ---- */

/* The server's configuration may add headers, but none that affects the routing, framing or
 * authorization of a request. */
static bool is_harmless_header(const char *name, const char *value) {
  static const char *const reserved[] = {"authorization",    "connection", "content-length",
                                         "content-type",     "expect",     "host",
                                         "transfer-encoding"};
  bool harmless = name[0] != 0;
  for (const char *at = name; *at != 0; at++) {
    harmless = harmless && *at > ' ' && *at < 0x7F && *at != ':';
  }
  for (const char *at = value; *at != 0; at++) {
    harmless = harmless && *at >= ' ' && *at < 0x7F;
  }
  for (size_t i = 0; i < PM_COUNT(reserved); i++) {
    harmless = harmless && !pm_same_word(pm_slice_of(name), reserved[i]);
  }
  return harmless;
}

static paimon_status make_headers(pm_http_request *request, pm_arena *arena, const pm_rest *rest,
                                  const char *token, paimon_error *err) {
  static const char prefix[] = "header.";
  const char **headers = PM_NEW(arena, const char *, MOST_HEADERS);
  size_t count = 0;
  PM_ALLOCATED(headers);
  headers[count++] = "Content-Type: application/json";
  if (token != NULL) {
    PM_ALLOCATED(headers[count++] = pm_arena_format(arena, "Authorization: Bearer %s", token));
  }
  for (size_t i = 0; i < rest->config.count && count < MOST_HEADERS; i++) {
    const paimon_option *item = &rest->config.items[i];
    if (strncmp(item->key, prefix, sizeof prefix - 1) == 0 &&
        is_harmless_header(item->key + sizeof prefix - 1, item->value)) {
      PM_ALLOCATED(headers[count++] = pm_arena_format(arena, "%s: %s",
                                                      item->key + sizeof prefix - 1, item->value));
    }
  }
  request->headers = headers;
  request->header_count = count;
  return PAIMON_OK;
}

static paimon_status refusal(pm_rest_call *call, const pm_rest *rest, const char *token,
                             paimon_error *err) {
  const int code = call->code;
  const char *resource = pm_json_string(call->reply, "resourceType");
  const char *words = pm_json_string(call->reply, "message");
  call->resource = resource != NULL ? resource : "";
  call->uncertain = call->uncertain && code != 501;
  if (code == 401) {
    words = token == NULL ? "it wants the setting 'token'" : "it does not accept the token";
  } else if (code / 100 == 3) {
    words = "redirects are not followed";
  }
  /* A gateway whose server is down may also answer 404, but its body is not JSON. */
  const bool absent = code == 404 && call->reply != NULL;
  const paimon_status status = code == 400   ? PAIMON_INVALID
                               : absent      ? PAIMON_NOT_FOUND
                               : code == 409 ? PAIMON_EXISTS
                               : code == 501 ? PAIMON_UNSUPPORTED
                                             : PAIMON_IO;
  return pm_fail(err, status, "the catalog '%s' answered %d%s%.400s", rest->uri, code,
                 words != NULL ? ": " : "", words != NULL ? words : "");
}

static paimon_status interpret(pm_rest_call *call, pm_arena *arena, const pm_rest *rest,
                               pm_slice body, const char *token, paimon_error *err) {
  /* The parser's message is not reported, because it could quote a reply that holds credentials. */
  const paimon_status parsed =
      body.size == 0 ? PAIMON_OK : pm_json_parse(&call->reply, arena, body, err);
  call->reply = parsed == PAIMON_OK ? call->reply : NULL;
  if (call->code / 100 != 2) {
    return refusal(call, rest, token, err);
  }
  if (call->method == NULL && !cJSON_IsObject(call->reply)) {
    return pm_corrupt(err, "the catalog '%s' answered with no JSON object", rest->uri);
  }
  return PAIMON_OK;
}

static paimon_status exchange(pm_rest_call *call, pm_arena *arena, const pm_rest *rest,
                              const pm_storage_settings *settings, pm_buffer *url,
                              paimon_error *err) {
  const char *token = pm_option(&settings->options, "token");
  pm_http_request request = {.method = call->method != NULL ? call->method : "GET",
                             .url = pm_buffer_string(url),
                             .limit = LONGEST_REPLY,
                             .once = call->method != NULL};
  PM_ALLOCATED(request.url);
  PM_TRY(make_headers(&request, arena, rest, token, err));
  pm_buffer body = {0};
  if (strcmp(request.method, "POST") == 0) {
    pm_json_print(&body, call->body);
    request.body = pm_buffer_slice(&body);
  }
  pm_http_reply reply = {0};
  paimon_status status;
  PM_STEP(pm_buffer_check(&body, err));
  status = pm_http_send(&reply, &settings->http, &request, err);
  call->uncertain = reply.uncertain;
  if (status == PAIMON_OK) {
    call->code = reply.code;
    status = interpret(call, arena, rest, pm_buffer_slice(&reply.body), token, err);
  }

done:
  pm_buffer_release(&body);
  pm_http_reply_release(&reply);
  if (status != PAIMON_OK) {
    pm_error_hide(err, token);
  }
  return status;
}

/* Appends `before` and the URL-encoded `text`, or nothing if there is no text. As in Java, a space
 * becomes a plus, even in a path. */
static void append_encoded(pm_buffer *url, const char *before, const char *text) {
  if (text == NULL || text[0] == 0) {
    return;
  }
  pm_buffer_text(url, before);
  const size_t start = url->size;
  pm_url_encode(url, pm_slice_of(text), "* ");
  for (size_t i = start; i < url->size; i++) {
    url->data[i] = url->data[i] == ' ' ? '+' : url->data[i];
  }
}

static void reset_outcome(pm_rest_call *call) {
  call->code = 0;
  call->uncertain = false;
  call->resource = "";
  call->reply = NULL;
}

paimon_status pm_rest_send(pm_rest_call *call, pm_arena *arena, const pm_rest *rest,
                           paimon_error *err) {
  pm_buffer url = {0};
  reset_outcome(call);
  pm_buffer_format(&url, "%s/v1", rest->uri);
  append_encoded(&url, "/", pm_option(&rest->config, "prefix"));
  pm_buffer_text(&url, "/databases");
  for (size_t i = 0; i < PM_COUNT(call->steps) && call->steps[i] != NULL; i++) {
    append_encoded(&url, "/", call->steps[i]);
  }
  append_encoded(&url, "?pageToken=", call->page_token);
  /* Use one copy of the settings, or a change could pair the checked `uri` with a new token. */
  pm_storage_settings *settings = pm_storage_settings_of(rest->storage);
  paimon_status status = check_configured(&settings->options, rest->uri, err);
  if (status == PAIMON_OK) {
    status = exchange(call, arena, rest, settings, &url, err);
  }
  pm_release(settings);
  pm_buffer_release(&url);
  return call->uncertain && call->method != NULL && !call->resolves_uncertainty
             ? pm_within(status, err, "the change may have been made all the same")
             : status;
}

/* ---- Connecting ---- */

static void rest_clear(void *self) {
  pm_rest *rest = self;
  pm_release(rest->storage);
  pm_arena_release(&rest->arena);
}

static paimon_status load_config(pm_rest *rest, const pm_storage_settings *settings,
                                 paimon_error *err) {
  pm_arena scratch = {0};
  pm_buffer url = {0};
  pm_rest_call call = {.resource = ""};
  pm_options defaults;
  pm_options overrides;
  paimon_status status;
  pm_buffer_format(&url, "%s/v1/config", rest->uri);
  append_encoded(&url, "?warehouse=", pm_option(&settings->options, "warehouse"));
  PM_STEP(exchange(&call, &scratch, rest, settings, &url, err));
  PM_STEP(pm_rest_options(&defaults, &scratch, pm_json_member(call.reply, "defaults"), err));
  PM_STEP(pm_rest_options(&overrides, &scratch, pm_json_member(call.reply, "overrides"), err));
  status = defaults.count + overrides.count > 4096
               ? pm_corrupt(err, "the catalog '%s' has too many settings", rest->uri)
               : pm_options_merge(&rest->config, &rest->arena, &defaults, &overrides, err);

done:
  pm_buffer_release(&url);
  pm_arena_release(&scratch);
  return status;
}

paimon_status pm_rest_connect(pm_rest **out, paimon_context *context, const char *location,
                              bool adopt, paimon_error *err) {
  *out = NULL;
  pm_rest *rest = pm_object_new(sizeof *rest, rest_clear);
  PM_ALLOCATED(rest);
  pm_storage_settings *settings = pm_storage_settings_of(context->storage);
  paimon_status status;
  const pm_slice uri = without_last_slashes(pm_slice_of(location));
  rest->storage = pm_retain(context->storage);
  rest->uri = pm_arena_copy(&rest->arena, uri.data, uri.size);
  if (rest->uri == NULL) {
    PM_STEP(pm_no_memory(err));
  }
  PM_STEP(pm_setting_check("uri", rest->uri, "a catalog's URL", err));
  adopt = adopt && pm_option(&settings->options, "uri") == NULL;
  if (adopt) {
    pm_storage_settings *adopted;
    PM_STEP(pm_storage_settings_new(&adopted, settings,
                                    &(pm_options){&(paimon_option){"uri", rest->uri}, 1}, err));
    pm_release(settings);
    settings = adopted;
  }
  PM_STEP(check_configured(&settings->options, rest->uri, err));
  const pm_cache_key key = pm_rest_cache_key(settings, "config", uri);
  pm_rest *known = pm_cache_get(context->cache, key);
  if (known != NULL) {
    pm_release(rest);
    rest = known;
  } else {
    PM_STEP(load_config(rest, settings, err));
    pm_cache_put(context->cache, key, rest, rest->arena.size);
  }
  if (adopt) {
    PM_STEP(pm_storage_set(context->storage, "uri", rest->uri, err));
  }
  *out = pm_retain(rest);

done:
  pm_release(settings);
  pm_release(rest);
  return status;
}
