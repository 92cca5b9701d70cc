#include "engine/io/storage_settings.h"

#include "engine/base/advice.h"
#include "engine/base/json.h"
#include "engine/data/text/parse.h"
#include "engine/io/storage.h"
#include "paimonlite/paimon_fs.h"
#include "paimonlite/sys/definition.h"

typedef enum kind { TEXT, SECRET, WORD, ENDPOINT, FLAG, COUNT, MILLIS, PART_SIZE } kind;

/* Hadoop's spellings, which Paimon takes too, differ by a prefix and by dots for dashes. */
static const struct {
  const char *name;
  kind kind;
  const char *other;
} known[] = {
    {"s3.endpoint", ENDPOINT, NULL},
    {"s3.region", WORD, "s3.endpoint.region"},
    {"s3.access-key", SECRET, "s3.access-key-id"},
    {"s3.secret-key", SECRET, "s3.secret-access-key"},
    {"s3.session-token", SECRET, "s3.security-token"},
    {"s3.path-style-access", FLAG, NULL},
    {"s3.anonymous", FLAG, NULL},
    {"s3.profile", TEXT, NULL},
    {"s3.multipart.size", PART_SIZE, NULL},
    {"fs.oss.endpoint", ENDPOINT, NULL},
    {"fs.oss.region", WORD, NULL},
    {"fs.oss.accessKeyId", SECRET, NULL},
    {"fs.oss.accessKeySecret", SECRET, NULL},
    {"fs.oss.securityToken", SECRET, NULL},
    {"http.ca-file", TEXT, NULL},
    {"http.connect-timeout", MILLIS, NULL},
    {"http.timeout", MILLIS, NULL},
    {"http.retries", COUNT, NULL},
    {"uri", ENDPOINT, NULL},
    {"warehouse", TEXT, NULL},
    {"token", SECRET, NULL},
    {"token.provider", WORD, NULL},
    {"catalog.local-files", FLAG, NULL},
    {"allow_paths", TEXT, NULL},
};

enum { DEFAULT_CONNECT_MILLIS = 10000, DEFAULT_STALL_MILLIS = 30000, DEFAULT_RETRIES = 6 };

static bool spells(const char *key, const char *name) {
  static const char *const prefixes[] = {"s3a.", "fs.s3a.", "fs.s3."};
  for (size_t i = 0; strncmp(name, "s3.", 3) == 0 && i < PM_COUNT(prefixes); i++) {
    if (strncmp(key, prefixes[i], strlen(prefixes[i])) == 0) {
      key += strlen(prefixes[i]);
      name += 3;
    }
  }
  for (; *key != 0 && (*key == *name || (*key == '.' && *name == '-')); key++) {
    name++;
  }
  return *key == 0 && *name == 0;
}

static size_t find(const char *key) {
  size_t i = 0;
  while (i < PM_COUNT(known) && !spells(key, known[i].name) &&
         (known[i].other == NULL || !spells(key, known[i].other))) {
    i++;
  }
  return i;
}

const char *pm_setting_name(const char *key) {
  const size_t at = find(key);
  return at < PM_COUNT(known) ? known[at].name : NULL;
}

bool pm_setting_is_secret(const char *name) {
  const size_t at = find(name);
  return at < PM_COUNT(known) && known[at].kind == SECRET;
}

paimon_status paimon_option_check_not_storage(const char *key, paimon_error *err) {
  static const char *const prefixes[] = {"s3.", "s3a.", "fs.s3", "fs.oss.", "oss.", "dlf.", "aws_"};
  const size_t at = find(key);
  bool storage = at < PM_COUNT(known) && (known[at].kind == SECRET || strchr(key, '.') != NULL);
  for (size_t i = 0; i < PM_COUNT(prefixes); i++) {
    storage |= strncasecmp(key, prefixes[i], strlen(prefixes[i])) == 0;
  }
  return storage ? pm_invalid(err,
                              "'%s' cannot be a table's option, which is stored and shown: "
                              "credentials and servers are set with %s",
                              key, pm_advice()->settings)
                 : PAIMON_OK;
}

#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

static bool is_endpoint(const char *text) {
  text += strncmp(text, "https://", 8) == 0 ? 8 : strncmp(text, "http://", 7) == 0 ? 7 : 0;
  const size_t host = strspn(text, ALPHANUMERIC "-._:[]");
  const char *path = text + host;
  return host > 0 && text[host - 1] != ':' && (path[0] == 0 || path[0] == '/') &&
         path[strspn(path, ALPHANUMERIC "-._~/")] == 0;
}

static bool is_visible(const char *text) {
  while (*text > ' ' && *text < 0x7F) {
    text++;
  }
  return *text == 0;
}

/* What the value should have been, or NULL if it is. */
static const char *fault_of(kind expected, const char *value) {
  const pm_options given = {&(paimon_option){"", value}, 1};
  paimon_error ignored;
  bool flag;
  int64_t n = -1;
  switch (expected) {
    case SECRET:
      return is_visible(value) ? NULL : "ASCII without spaces or line breaks";
    case WORD:
      return value[strspn(value, ALPHANUMERIC "-_")] == 0 ? NULL : "letters, digits and dashes";
    case ENDPOINT:
      return is_endpoint(value) ? NULL : "like https://host:port, with no user, password or query";
    case FLAG:
      return pm_option_flag(&flag, &given, "", &ignored) == PAIMON_OK ? NULL : "true or false";
    case COUNT:
      pm_option_integer(&n, &given, "", &ignored);
      return n >= 0 && n <= 100 ? NULL : "between 0 and 100";
    case MILLIS:
      pm_option_millis(&n, &given, "", &ignored);
      return n > 0 && n <= INT32_MAX ? NULL : "a duration such as '30 s'";
    case PART_SIZE:
      pm_option_bytes(&n, &given, "", &ignored);
      return n >= 5 << 20 && n <= 1 << 30 ? NULL : "between '5 mb' and '1 gb'";
    default:
      return NULL;
  }
}

paimon_status pm_setting_check(const char *name, const char *value, const char *origin,
                               paimon_error *err) {
  const size_t at = find(name);
  const char *fault = at < PM_COUNT(known) ? fault_of(known[at].kind, value) : NULL;
  return fault == NULL ? PAIMON_OK : pm_invalid(err, "'%s' must be %s", origin, fault);
}

static void settings_clear(void *self) {
  pm_storage_settings *settings = self;
  pm_release(settings->http.pool);
  pm_arena_release(&settings->arena);
}

/* An item that is a pattern, or a list with another separator, would quietly allow nothing. */
static paimon_status check_plain_path(const char *path, paimon_error *err) {
  const char *local = pm_local_path_of(path);
  if (strpbrk(path, ";\r\n") != NULL || strstr(path, " /") != NULL ||
      (local != NULL && strstr(local, ":/") != NULL)) {
    return pm_invalid(
        err, "'%s' looks like several paths; put commas between them, or give a JSON array", path);
  }
  return strchr(path, '*') == NULL
             ? PAIMON_OK
             : pm_invalid(
                   err,
                   "'%s' looks like a pattern; name the folder, which allows all that is in it",
                   path);
}

/* A JSON array can hold any path, even one that has a comma. */
static paimon_status split_paths(pm_names *out, pm_arena *arena, const char *text,
                                 paimon_error *err) {
  if (text == NULL || text[strspn(text, " \t\r\n")] != '[') {
    PM_TRY(pm_names_split(out, arena, text, err));
    for (size_t i = 0; i < out->count; i++) {
      PM_TRY(check_plain_path(out->items[i], err));
    }
    return PAIMON_OK;
  }
  const pm_json *list;
  PM_TRY(pm_json_parse(&list, arena, pm_slice_of(text), err));
  *out = (pm_names){PM_NEW(arena, const char *, (size_t)cJSON_GetArraySize(list)), 0};
  PM_ALLOCATED(out->items);
  for (const pm_json *item = list->child; item != NULL; item = item->next) {
    if (!cJSON_IsString(item)) {
      return pm_invalid(err, "an item is not a path");
    }
    out->items[out->count++] = pm_json_text(item);
  }
  return PAIMON_OK;
}

static paimon_status parse_allowed_paths(pm_storage_settings *settings, paimon_error *err) {
  pm_names *paths = &settings->allowed_paths;
  PM_TRY(split_paths(paths, &settings->arena, pm_option(&settings->options, "allow_paths"), err));
  for (size_t i = 0; i < paths->count; i++) {
    const char *local = pm_local_path_of(paths->items[i]);
    if (local != NULL && local[0] != '/') {
      return pm_invalid(err, "'%s' is neither an absolute path nor a URL", paths->items[i]);
    }
  }
  return PAIMON_OK;
}

static paimon_status apply(pm_storage_settings *settings, const pm_options *base,
                           const pm_options *changes, paimon_error *err) {
  PM_TRY(pm_options_merge(&settings->options, &settings->arena, base, NULL, err));
  for (size_t i = 0; changes != NULL && i < changes->count; i++) {
    const char *value = changes->items[i].value;
    const paimon_option change = {pm_setting_name(changes->items[i].key),
                                  value == NULL || value[0] == 0 ? NULL : value};
    if (change.key == NULL) {
      continue;
    }
    const pm_options before = settings->options;
    PM_TRY(change.value == NULL ? PAIMON_OK : pm_setting_check(change.key, value, change.key, err));
    PM_TRY(pm_options_merge(&settings->options, &settings->arena, &before,
                            &(pm_options){&change, 1}, err));
  }
  PM_TRY(pm_within(pm_blame_caller(parse_allowed_paths(settings, err), err), err, "'allow_paths'"));
  const pm_options *options = &settings->options;
  pm_http *http = &settings->http;
  http->ca_file = pm_option(options, "http.ca-file");
  http->connect_millis = DEFAULT_CONNECT_MILLIS;
  http->stall_millis = DEFAULT_STALL_MILLIS;
  http->retries = DEFAULT_RETRIES;
  PM_TRY(pm_option_millis(&http->connect_millis, options, "http.connect-timeout", err));
  PM_TRY(pm_option_millis(&http->stall_millis, options, "http.timeout", err));
  return pm_option_integer(&http->retries, options, "http.retries", err);
}

paimon_status pm_storage_settings_new(pm_storage_settings **out, const pm_storage_settings *base,
                                      const pm_options *changes, paimon_error *err) {
  *out = NULL;
  pm_storage_settings *settings = pm_object_new(sizeof *settings, settings_clear);
  PM_ALLOCATED(settings);
  paimon_status status;
  if (base == NULL) {
    PM_STEP(pm_http_pool_new(&settings->http.pool, err));
  } else {
    settings->http.pool = pm_retain(base->http.pool);
    settings->http.interrupt = base->http.interrupt;
  }
  PM_STEP(apply(settings, base == NULL ? NULL : &base->options, changes, err));
  *out = pm_retain(settings);

done:
  pm_release(settings);
  return status;
}

void pm_error_hide(paimon_error *err, const char *secret) {
  enum { PIECE = 8 }; /* A message may have been cut in the middle of the secret. */
  const size_t size = secret == NULL ? 0 : strlen(secret);
  const size_t piece = PM_MIN(size, (size_t)PIECE);
  const paimon_error said = *err;
  const size_t length = strlen(said.message);
  for (size_t i = 0; piece > 0 && i + piece <= length; i++) {
    if (memmem(secret, size, said.message + i, piece) != NULL) {
      memset(err->message + i, '*', piece);
    }
  }
}
