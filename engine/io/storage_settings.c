#include "engine/io/storage_settings.h"

#include "engine/base/advice.h"
#include "engine/base/json.h"
#include "engine/base/options/option_table.h"
#include "engine/base/os/system.h"
#include "engine/data/text/parse.h"
#include "paimonlite/sys/definition.h"

/* The settings that belong to no scheme. */
static const pm_setting general_settings[] = {
    {.name = "http.ca-file", PM_SETTING_TEXT},
    {.name = "http.connect-timeout", PM_SETTING_DURATION},
    {.name = "http.timeout", PM_SETTING_DURATION},
    {.name = "http.retries", PM_SETTING_RETRIES},
    {.name = "uri", PM_SETTING_ENDPOINT},
    {.name = "warehouse", PM_SETTING_TEXT},
    {.name = "token", PM_SETTING_SECRET},
    {.name = "token.provider", PM_SETTING_WORD},
    {.name = "catalog.local-files", PM_SETTING_FLAG},
    {.name = "allow_paths", PM_SETTING_TEXT},
    {0},
};

enum { DEFAULT_CONNECT_MILLIS = 10000, DEFAULT_STALL_MILLIS = 30000, DEFAULT_RETRIES = 6 };

/* ---- Keys ---- */

/* Whether `key` is a spelling of `name`. As in Paimon, it may start with any of `prefixes` and have
 * dots for dashes, so Hadoop's fs.s3a.access.key spells s3.access-key. */
static bool spells(const char *key, const char *name, const char *const *prefixes) {
  for (const char *const *prefix = prefixes; prefix != NULL && *prefix != NULL; prefix++) {
    if (strncmp(key, *prefix, strlen(*prefix)) == 0) {
      key += strlen(*prefix);
      name += strlen(prefixes[0]);
      break;
    }
  }
  for (; *key != 0 && (*key == *name || (*key == '.' && *name == '-')); key++) {
    name++;
  }
  return *key == 0 && *name == 0;
}

static const pm_setting *find_in(const pm_setting *settings, const char *const *prefixes,
                                 const char *key) {
  for (const pm_setting *setting = settings; setting != NULL && setting->name != NULL; setting++) {
    if (spells(key, setting->name, prefixes) ||
        (setting->other_name != NULL && spells(key, setting->other_name, prefixes))) {
      return setting;
    }
  }
  return NULL;
}

static const pm_setting *find_in_schemes(const char *key) {
  const pm_setting *setting = NULL;
  for (const pm_scheme *const *scheme = pm_schemes; setting == NULL && *scheme != NULL; scheme++) {
    setting = find_in((*scheme)->settings, (*scheme)->setting_prefixes, key);
  }
  return setting;
}

static const pm_setting *find(const char *key) {
  const pm_setting *setting = find_in(general_settings, NULL, key);
  return setting != NULL ? setting : find_in_schemes(key);
}

const char *pm_setting_name(const char *key) {
  const pm_setting *setting = find(key);
  return setting != NULL ? setting->name : NULL;
}

bool pm_setting_is_secret(const char *key) {
  const pm_setting *setting = find(key);
  return setting != NULL && setting->type == PM_SETTING_SECRET;
}

bool pm_setting_may_be_vended(const char *key) {
  const pm_setting *setting = find_in_schemes(key);
  return setting != NULL && !setting->from_user_only;
}

static bool has_scheme_prefix(const char *key) {
  for (const pm_scheme *const *scheme = pm_schemes; *scheme != NULL; scheme++) {
    for (const char *const *prefix = (*scheme)->key_prefixes; prefix != NULL && *prefix != NULL;
         prefix++) {
      if (pm_same_letters(key, *prefix, strlen(*prefix))) {
        return true;
      }
    }
  }
  return false;
}

static bool has_secret_word(const char *text) {
  static const char *const words[] = {"secret",     "password",  "token",
                                      "access-key", "accesskey", "access.key"};
  for (size_t i = 0; i < PM_COUNT(words); i++) {
    if (pm_strcasestr(text, words[i]) != NULL) {
      return true;
    }
  }
  return false;
}

/* Whether `key` has a word like "token". A word within a column's name, as in
 * fields.token_count.distinct, does not count. */
static bool looks_secret(const char *key) {
  if (!has_secret_word(key)) {
    return false;
  }
  const pm_option_id id = pm_opt_find(key);
  if (id == PM_OPT_UNKNOWN || id == PM_OPT_FLINK_SCHEMA_ANY || id == PM_OPT_FLINK_WATERMARK_ANY) {
    return true;
  }
  if (pm_option_specs[id].fate == PM_HONOURED) {
    return false; /* In a key that we implement, the word can only be in a column's name. */
  }
  if (strncmp(key, "fields.", 7) == 0) {
    const char *column = key + 7;
    return has_secret_word(column + strcspn(column, "."));
  }
  return true;
}

unsigned pm_key_sensitivity(const char *key) {
  unsigned flags = 0;
  /* A setting without a dot, such as "uri", counts as storage only if it is secret, because a table
   * may have an ordinary option of the same name. */
  if (has_scheme_prefix(key) || pm_setting_is_secret(key) ||
      (strchr(key, '.') != NULL && find(key) != NULL)) {
    flags |= PM_KEY_STORAGE;
  }
  if (looks_secret(key)) {
    flags |= PM_KEY_SECRET;
  }
  return flags;
}

paimon_status paimon_option_check_not_storage(const char *key, paimon_error *err) {
  if ((pm_key_sensitivity(key) & PM_KEY_STORAGE) != 0) {
    return pm_invalid(err,
                      "'%s' cannot be a table's option, which is stored and shown: "
                      "credentials and servers are set with %s",
                      key, pm_advice()->settings);
  }
  return PAIMON_OK;
}

/* ---- Values ---- */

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

/* Returns NULL if the value is valid, and otherwise a description of valid values. */
static const char *fault_of(pm_setting_type expected, const char *value) {
  const pm_options given = {&(paimon_option){"", value}, 1};
  paimon_error ignored;
  bool flag;
  int64_t n = -1;
  switch (expected) {
    case PM_SETTING_SECRET:
      return is_visible(value) ? NULL : "ASCII without spaces or line breaks";
    case PM_SETTING_WORD:
      return value[strspn(value, ALPHANUMERIC "-_")] == 0 ? NULL : "letters, digits and dashes";
    case PM_SETTING_ENDPOINT:
      return is_endpoint(value) ? NULL : "like https://host:port, with no user, password or query";
    case PM_SETTING_FLAG:
      return pm_option_flag(&flag, &given, "", &ignored) == PAIMON_OK ? NULL : "true or false";
    case PM_SETTING_RETRIES:
      pm_option_integer(&n, &given, "", &ignored);
      return n >= 0 && n <= 100 ? NULL : "between 0 and 100";
    case PM_SETTING_DURATION:
      pm_option_millis(&n, &given, "", &ignored);
      return n > 0 && n <= INT32_MAX ? NULL : "a duration such as '30 s'";
    case PM_SETTING_PART_SIZE:
      pm_option_bytes(&n, &given, "", &ignored);
      return n >= 5 << 20 && n <= 1 << 30 ? NULL : "between '5 mb' and '1 gb'";
    default:
      return NULL;
  }
}

paimon_status pm_setting_check(const char *name, const char *value, const char *origin,
                               paimon_error *err) {
  const pm_setting *setting = find(name);
  const char *fault = setting != NULL ? fault_of(setting->type, value) : NULL;
  return fault == NULL ? PAIMON_OK : pm_invalid(err, "'%s' must be %s", origin, fault);
}

static void settings_clear(void *self) {
  pm_storage_settings *settings = self;
  pm_release(settings->http.pool);
  pm_arena_release(&settings->arena);
}

/* Refuses an item of "allow_paths" that has a * or a wrong separator: it would allow nothing. */
static paimon_status check_plain_path(const char *path, paimon_error *err) {
  const char *local = pm_local_path_of(path);
  if (strpbrk(path, ";\r\n") != NULL || strstr(path, " /") != NULL ||
      (local != NULL && strstr(local, ":/") != NULL)) {
    return pm_invalid(
        err, "'%s' looks like several paths; put commas between them, or give a JSON array", path);
  }
  if (strchr(path, '*') != NULL) {
    return pm_invalid(
        err, "'%s' looks like a pattern; name the folder, which allows all that is in it", path);
  }
  return PAIMON_OK;
}

/* Splits "allow_paths": a list with commas, or a JSON array, whose paths may have commas. */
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
    if (local != NULL && !paimon_os_is_absolute(local)) {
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
    if (change.value != NULL) {
      PM_TRY(pm_setting_check(change.key, value, change.key, err));
    }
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
  pm_storage_settings *settings = *out = pm_object_new(sizeof *settings, settings_clear);
  PM_ALLOCATED(settings);
  if (base == NULL) {
    PM_TRY(pm_release_if_failed(out, pm_http_pool_new(&settings->http.pool, err)));
  } else {
    settings->http.pool = pm_retain(base->http.pool);
    settings->http.interrupt = base->http.interrupt;
  }
  return pm_release_if_failed(out,
                              apply(settings, base == NULL ? NULL : &base->options, changes, err));
}

void pm_error_hide(paimon_error *err, const char *secret) {
  /* Hides any 8 consecutive bytes of the secret, since the message may quote only a part. */
  enum { FRAGMENT = 8 };
  const size_t size = secret == NULL ? 0 : strlen(secret);
  const size_t fragment = PM_MIN(size, (size_t)FRAGMENT);
  const paimon_error original = *err;
  const size_t length = strlen(original.message);
  for (size_t i = 0; fragment > 0 && i + fragment <= length; i++) {
    if (pm_memmem(secret, size, original.message + i, fragment) != NULL) {
      memset(err->message + i, '*', fragment);
    }
  }
}
