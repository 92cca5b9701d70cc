#include "engine/io/s3/s3_account.h"

#include "engine/base/advice.h"
#include "engine/base/os/system.h"

enum { DEFAULT_PART_BYTES = 8 << 20 };

/* ---- Sources of keys and addresses ---- */

typedef enum field { ACCESS_KEY, SECRET_KEY, TOKEN, ENDPOINT, REGION, CA_FILE, FIELDS } field;

/* The values, each NULL or checked, that one source such as the environment supplies. */
typedef struct source {
  const char *name;
  const char *values[FIELDS];
  const char *refused; /* The property, such as role_arn, if it asks for an unsupported login. */
} source;

static const char *const s3_names[FIELDS] = {"s3.access-key", "s3.secret-key", "s3.session-token",
                                             "s3.endpoint",   "s3.region",     "http.ca-file"};
static const char *const oss_names[FIELDS] = {"fs.oss.accessKeyId",   "fs.oss.accessKeySecret",
                                              "fs.oss.securityToken", "fs.oss.endpoint",
                                              "fs.oss.region",        "http.ca-file"};

static source of_options(const char *name, const pm_options *options, const char *const *keys) {
  source s = {.name = name};
  for (size_t i = 0; i < FIELDS; i++) {
    s.values[i] = pm_option(options, keys[i]);
  }
  return s;
}

static bool has_keys(const source *s) {
  return s->values[ACCESS_KEY] != NULL || s->values[SECRET_KEY] != NULL || s->refused != NULL;
}

static const char *variable(const char *name) {
  const char *value = pm_environment(name);
  return value != NULL && value[0] != 0 ? value : NULL;
}

/* Sets a value of the source, unless it is set already. */
static paimon_status set_field(source *s, pm_arena *arena, field which, pm_slice value,
                               const char *origin, paimon_error *err) {
  if (s->values[which] != NULL || value.size == 0) {
    return PAIMON_OK;
  }
  PM_ALLOCATED(s->values[which] = pm_arena_copy(arena, value.data, value.size));
  return pm_setting_check(s3_names[which], s->values[which], origin, err);
}

static paimon_status read_environment(source *s, pm_arena *arena, paimon_error *err) {
  static const struct {
    field field;
    const char *name;
  } variables[] = {{ACCESS_KEY, "AWS_ACCESS_KEY_ID"}, {SECRET_KEY, "AWS_SECRET_ACCESS_KEY"},
                   {TOKEN, "AWS_SESSION_TOKEN"},      {ENDPOINT, "AWS_ENDPOINT_URL_S3"},
                   {ENDPOINT, "AWS_ENDPOINT_URL"},    {REGION, "AWS_REGION"},
                   {REGION, "AWS_DEFAULT_REGION"},    {CA_FILE, "AWS_CA_BUNDLE"}};
  *s = (source){.name = "the AWS_ variables"};
  for (size_t i = 0; i < PM_COUNT(variables); i++) {
    const char *value = variable(variables[i].name);
    if (value != NULL) {
      PM_TRY(set_field(s, arena, variables[i].field, pm_slice_of(value), variables[i].name, err));
    }
  }
  return PAIMON_OK;
}

static paimon_status read_property(source *s, pm_arena *arena, pm_slice line, paimon_error *err) {
  static const char *const keys[FIELDS] = {
      "aws_access_key_id", "aws_secret_access_key", "aws_session_token", "endpoint_url", "region",
      "ca_bundle"};
  static const char *const refused[] = {"role_arn", "sso_session", "sso_start_url",
                                        "credential_process"};
  const uint8_t *equals = memchr(line.data, '=', line.size);
  if (equals == NULL) {
    return PAIMON_OK;
  }
  const size_t at = (size_t)(equals - line.data);
  const pm_slice key = pm_trim((pm_slice){line.data, at});
  for (size_t i = 0; i < PM_COUNT(refused); i++) {
    /* We cannot assume a role, and keys beside role_arn (i == 0) serve only for that. Keys beside
     * the SSO or process properties are the result of a login, and can be used. */
    if (pm_same_word(key, refused[i]) && (i == 0 || !has_keys(s))) {
      s->refused = refused[i];
    }
  }
  for (field i = 0; i < FIELDS; i++) {
    if (pm_same_word(key, keys[i])) {
      PM_TRY(set_field(s, arena, i, pm_trim((pm_slice){equals + 1, line.size - at - 1}), keys[i],
                       err));
    }
  }
  return PAIMON_OK;
}

/* Whether `line`, which is "[name]" or "[profile name]", starts the section of `profile`. */
static bool opens_profile(pm_slice line, const char *profile) {
  const uint8_t *end = memchr(line.data, ']', line.size);
  pm_slice name =
      pm_trim((pm_slice){line.data + 1, end == NULL ? 0 : (size_t)(end - line.data) - 1});
  if (name.size > 8 && memcmp(name.data, "profile ", 8) == 0) {
    name = pm_trim((pm_slice){name.data + 8, name.size - 8});
  }
  return pm_slice_is(name, profile);
}

static paimon_status read_profile_file(bool *found, source *s, pm_arena *arena, const char *path,
                                       const char *profile, paimon_error *err) {
  pm_buffer text = {0};
  pm_path_info info = {0};
  paimon_error ignored;
  pm_local_fs.stat(&info, &pm_local_fs, path, &ignored);
  paimon_status status = info.kind == PM_PATH_FILE && info.size > 0
                             ? pm_fs_read_all(&text, &pm_local_fs, path, err)
                             : PAIMON_OK;
  bool inside = false;
  for (pm_input in = pm_input_of(pm_buffer_slice(&text)); status == PAIMON_OK && in.left > 0;) {
    const pm_slice line = pm_trim(pm_input_line(&in));
    if (line.size > 0 && line.data[0] == '[') {
      inside = opens_profile(line, profile);
      *found |= inside;
    } else if (inside && line.size > 0) {
      status = pm_within(read_property(s, arena, line, err), err, "'%s'", path);
    }
  }
  pm_buffer_release(&text);
  return status;
}

/* `profile` is NULL for the default profile, which need not exist. */
static paimon_status read_profile(source *s, pm_arena *arena, const char *profile,
                                  paimon_error *err) {
  static const char *const files[][2] = {{"AWS_SHARED_CREDENTIALS_FILE", "credentials"},
                                         {"AWS_CONFIG_FILE", "config"}};
  const char *name = profile != NULL ? profile : "default";
  const char *home = variable("HOME");
  bool found = profile == NULL;
  *s = (source){.name = pm_arena_format(arena, "the AWS profile '%s'", name)};
  PM_ALLOCATED(s->name);
  for (size_t i = 0; i < PM_COUNT(files); i++) {
    const char *path = variable(files[i][0]);
    if (path == NULL && home != NULL) {
      PM_ALLOCATED(path = pm_arena_format(arena, "%s/.aws/%s", home, files[i][1]));
    }
    if (path != NULL) {
      PM_TRY(read_profile_file(&found, s, arena, path, name, err));
    }
  }
  return found ? PAIMON_OK : pm_invalid(err, "there is no AWS profile '%s'", name);
}

/* ---- Choosing among the sources ---- */

/* The sources, in order of priority. */
typedef struct sources {
  source items[4];
  size_t count;
} sources;

static const char *first_value(const sources *all, field which) {
  for (size_t i = 0; i < all->count; i++) {
    if (all->items[i].values[which] != NULL) {
      return all->items[i].values[which];
    }
  }
  return NULL;
}

/* Adds the AWS_ variables and a profile. A profile that the settings name comes before the
 * variables; any other comes after them. */
static paimon_status add_aws_sources(sources *all, pm_s3_account *account, paimon_error *err) {
  const char *chosen = pm_option(&account->settings->options, "s3.profile");
  source *environment = &all->items[chosen != NULL ? all->count + 1 : all->count];
  source *profile = &all->items[chosen != NULL ? all->count : all->count + 1];
  all->count += 2;
  PM_TRY(read_environment(environment, &account->arena, err));
  PM_TRY(read_profile(profile, &account->arena, chosen != NULL ? chosen : variable("AWS_PROFILE"),
                      err));
  return chosen == NULL || has_keys(profile) || has_keys(&all->items[0])
             ? PAIMON_OK
             : pm_invalid(err, "%s has no keys", profile->name);
}

/* Copies the keys and the session token, which must all come from the same source. */
static paimon_status take_keys(pm_s3_account *account, const source *s, paimon_error *err) {
  if (s->refused != NULL) {
    return pm_unsupported(err,
                          "%s uses %s, which is not supported; 'aws configure export-credentials' "
                          "gives keys for %s or the AWS_ variables",
                          s->name, s->refused, pm_advice()->settings);
  }
  if (s->values[ACCESS_KEY] == NULL || s->values[SECRET_KEY] == NULL) {
    return pm_invalid(err, "there is only one of the access key and the secret key in %s", s->name);
  }
  pm_arena *arena = &account->arena;
  account->source = s->name;
  PM_ALLOCATED(account->access_key = pm_arena_text(arena, s->values[ACCESS_KEY]));
  PM_ALLOCATED(account->secret_key = pm_arena_text(arena, s->values[SECRET_KEY]));
  if (s->values[TOKEN] != NULL) {
    PM_ALLOCATED(account->session_token = pm_arena_text(arena, s->values[TOKEN]));
  }
  return PAIMON_OK;
}

static paimon_status take_endpoint(pm_s3_account *account, const char *endpoint,
                                   paimon_error *err) {
  account->secure = strncmp(endpoint, "http://", 7) != 0;
  const char *scheme_end = strstr(endpoint, "://");
  const char *host = scheme_end != NULL ? scheme_end + 3 : endpoint;
  const size_t host_size = strcspn(host, "/");
  size_t end = strlen(host);
  while (end > host_size && host[end - 1] == '/') {
    end--;
  }
  PM_ALLOCATED(account->host = pm_arena_copy(&account->arena, host, host_size));
  PM_ALLOCATED(account->base = pm_arena_copy(&account->arena, host + host_size, end - host_size));
  return PAIMON_OK;
}

/* Finds the region in a host such as s3.eu-west-1.amazonaws.com, s3-eu-west-1.amazonaws.com or
 * oss-cn-hangzhou.aliyuncs.com. The result is empty if the host names none. */
static pm_slice region_in(const char *host) {
  const char *end = strstr(host, ".amazonaws.com");
  end = end != NULL ? end : strstr(host, ".aliyuncs.com");
  const char *vpce = strstr(host, ".vpce.amazonaws.com");
  const char *internal = strstr(host, "-internal.aliyuncs.com");
  end = vpce != NULL ? vpce : internal != NULL ? internal : end;
  const char *start = end;
  while (start != NULL && start > host && start[-1] != '.') {
    start--;
  }
  if (start != NULL && (strncmp(start, "s3-", 3) == 0 || strncmp(start, "oss-", 4) == 0)) {
    start = strchr(start, '-') + 1;
  }
  return start == NULL || start >= end || memchr(start, '-', (size_t)(end - start)) == NULL
             ? (pm_slice){0}
             : (pm_slice){(const uint8_t *)start, (size_t)(end - start)};
}

static paimon_status locate(pm_s3_account *account, pm_s3_family family, const sources *all,
                            paimon_error *err) {
  pm_arena *arena = &account->arena;
  const char *endpoint = first_value(all, ENDPOINT);
  const char *region = first_value(all, REGION);
  region = region != NULL ? region : "us-east-1";
  if (endpoint == NULL && family != PM_S3_AMAZON) {
    return pm_invalid(err, "set %s to the store's S3 endpoint",
                      family == PM_S3_OSS ? "fs.oss.endpoint" : "s3.endpoint");
  }
  if (endpoint == NULL) {
    PM_ALLOCATED(endpoint = pm_arena_format(arena, "s3.%s.amazonaws.com%s", region,
                                            strncmp(region, "cn-", 3) == 0 ? ".cn" : ""));
  }
  PM_TRY(take_endpoint(account, endpoint, err));
  const pm_slice named = region_in(account->host);
  const pm_slice chosen =
      named.size > 0 && all->items[0].values[REGION] == NULL ? named : pm_slice_of(region);
  PM_ALLOCATED(account->region = pm_arena_copy(arena, chosen.data, chosen.size));
  return PAIMON_OK;
}

static paimon_status take_style(pm_s3_account *account, const pm_options *options,
                                paimon_error *err) {
  bool path_style = false;
  if (pm_option(options, "s3.path-style-access") != NULL) {
    PM_TRY(pm_option_flag(&path_style, options, "s3.path-style-access", err));
    account->style = path_style ? PM_S3_PATH_STYLE : PM_S3_HOST_STYLE;
  }
  return PAIMON_OK;
}

static bool is_given(const pm_options *options, const char *const *keys) {
  const source s = of_options("", options, keys);
  return has_keys(&s) || s.values[ENDPOINT] != NULL;
}

static paimon_status fill(pm_s3_account *account, pm_s3_family family, const pm_options *vended,
                          paimon_error *err) {
  const pm_options *own = &account->settings->options;
  const bool oss = family == PM_S3_OSS && (is_given(own, oss_names) || is_given(vended, oss_names));
  const char *const *keys = oss ? oss_names : s3_names;
  const source catalog = of_options("the catalog", vended, keys);
  sources all = {{of_options("the settings", own, keys)}, 1};
  bool anonymous = false;
  int64_t part_size = DEFAULT_PART_BYTES;
  PM_TRY(pm_option_flag(&anonymous, own, "s3.anonymous", err));
  PM_TRY(pm_option_bytes(&part_size, own, "s3.multipart.size", err));
  account->part_size = (size_t)part_size;
  if (has_keys(&catalog)) {
    all.items[all.count++] = catalog;
    PM_TRY(take_keys(account, &catalog, err));
    PM_TRY(take_style(account, vended, err));
  }
  if (!oss) {
    PM_TRY(add_aws_sources(&all, account, err));
    PM_TRY(take_style(account, own, err));
  }
  for (size_t i = 0; !anonymous && account->access_key == NULL && i < all.count; i++) {
    if (has_keys(&all.items[i])) {
      PM_TRY(take_keys(account, &all.items[i], err));
    }
  }
  account->http = account->settings->http;
  const size_t first_aws_source = has_keys(&catalog) ? 2 : 1;
  for (size_t i = first_aws_source; account->http.ca_file == NULL && i < all.count; i++) {
    account->http.ca_file = all.items[i].values[CA_FILE];
  }
  return locate(account, family, &all, err);
}

static void account_clear(void *self) {
  pm_s3_account *account = self;
  pm_release(account->settings);
  pm_arena_release(&account->arena);
}

paimon_status pm_s3_account_new(pm_s3_account **out, pm_s3_family family,
                                const pm_storage_settings *settings, const pm_options *vended,
                                paimon_error *err) {
  PM_ALLOCATED(*out = pm_object_new(sizeof **out, account_clear));
  (*out)->settings = pm_retain(settings);
  return pm_release_if_failed(out, fill(*out, family, vended, err));
}
