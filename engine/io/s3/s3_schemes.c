/* Registers the URL schemes that use the S3 protocol and their settings, and renews their keys. */
#include "engine/base/os/system.h"
#include "engine/io/s3/s3.h"

/* ---- Accounts ---- */

enum {
  REREAD_MILLIS = 1000, /* Variables and profile files are read this often, since keys rotate. */
  RENEWAL_LEAD_MILLIS = 5 * 60 * 1000, /* A catalog's keys are renewed this early. */
};

static paimon_status make_account(pm_s3_account **out, pm_storage *storage, pm_s3_family family,
                                  paimon_error *err) {
  pm_storage_settings *vended;
  int64_t expires;
  PM_TRY(pm_storage_vend(&vended, &expires, storage, err));
  pm_storage_settings *settings = pm_storage_settings_of(storage);
  const paimon_status status =
      pm_s3_account_new(out, family, settings, vended == NULL ? NULL : &vended->options, err);
  pm_release(settings);
  pm_release(vended);
  PM_TRY(status);
  const int64_t now = pm_now_millis();
  const int64_t life = PM_MAX(expires, now) - now;
  const int64_t usable = life - PM_MIN(life / 2, (int64_t)RENEWAL_LEAD_MILLIS);
  (*out)->expires_millis = expires;
  (*out)->renew_millis = now + PM_MAX(usable, (int64_t)REREAD_MILLIS);
  return PAIMON_OK;
}

paimon_status pm_s3_current_account(pm_s3_account **out, const pm_s3_fs *fs, pm_s3_family family,
                                    const pm_s3_account *refused, paimon_error *err) {
  pm_storage_settings *settings = pm_storage_settings_of(fs->storage);
  pm_storage_lock();
  pm_s3_account *kept = fs->accounts[family];
  const bool usable = kept != NULL && kept != refused && kept->settings == settings;
  *out = usable ? pm_retain(kept) : NULL;
  pm_storage_unlock();
  pm_release(settings);
  if (usable && pm_now_millis() < kept->renew_millis) {
    return PAIMON_OK;
  }
  pm_s3_account *made = NULL;
  const paimon_status status = make_account(&made, fs->storage, family, err);
  if (status != PAIMON_OK && status != PAIMON_INTERRUPTED && usable &&
      pm_now_millis() < kept->expires_millis) {
    return PAIMON_OK; /* The credential source is down, but its last keys still work. */
  }
  pm_release(*out);
  *out = made;
  PM_TRY(status);
  pm_storage_lock();
  pm_release(fs->accounts[family]);
  fs->accounts[family] = pm_retain(made);
  pm_storage_unlock();
  return PAIMON_OK;
}

/* ---- Mounting ---- */

typedef struct s3_state {
  pm_object object;
  pm_s3_fs fs;
  pm_s3_servers servers;
  pm_s3_account *accounts[PM_S3_FAMILIES];
} s3_state;

static void state_clear(void *self) {
  for (size_t i = 0; i < PM_S3_FAMILIES; i++) {
    pm_release(((s3_state *)self)->accounts[i]);
  }
}

static paimon_status mount(pm_mount *out, pm_storage *storage, const pm_fs *parent,
                           paimon_error *err) {
  s3_state *state = pm_object_new(sizeof *state, state_clear);
  PM_ALLOCATED(state);
  state->fs.fs = (pm_fs){.remote = true,
                         .open = pm_s3_open,
                         .list = pm_s3_list,
                         .stat = pm_s3_stat,
                         .open_known = pm_s3_open_known,
                         .list_prefix = pm_s3_list_prefix,
                         .create = pm_s3_create,
                         .publish = pm_s3_publish,
                         .replace = pm_s3_replace,
                         .remove = pm_s3_remove,
                         .remove_folder = pm_s3_remove_folder};
  state->fs.storage = storage;
  state->fs.servers = parent != NULL ? ((const pm_s3_fs *)parent)->servers : &state->servers;
  state->fs.accounts = state->accounts;
  out->fs = &state->fs.fs;
  out->object = state;
  return PAIMON_OK;
}

/* ---- The schemes ---- */

static const pm_setting s3_settings[] = {
    {.name = "s3.endpoint", PM_SETTING_ENDPOINT},
    {.name = "s3.region", PM_SETTING_WORD, "s3.endpoint.region"},
    {.name = "s3.access-key", PM_SETTING_SECRET, "s3.access-key-id"},
    {.name = "s3.secret-key", PM_SETTING_SECRET, "s3.secret-access-key"},
    {.name = "s3.session-token", PM_SETTING_SECRET, "s3.security-token"},
    {.name = "s3.path-style-access", PM_SETTING_FLAG},
    {.name = "s3.anonymous", PM_SETTING_FLAG},
    /* A catalog must not be able to select one of the user's AWS profiles. */
    {.name = "s3.profile", PM_SETTING_TEXT, .from_user_only = true},
    {.name = "s3.multipart.size", PM_SETTING_PART_SIZE},
    {0},
};

static const pm_setting oss_settings[] = {
    {.name = "fs.oss.endpoint", PM_SETTING_ENDPOINT},
    {.name = "fs.oss.region", PM_SETTING_WORD},
    {.name = "fs.oss.accessKeyId", PM_SETTING_SECRET},
    {.name = "fs.oss.accessKeySecret", PM_SETTING_SECRET},
    {.name = "fs.oss.securityToken", PM_SETTING_SECRET},
    {0},
};

const pm_scheme pm_s3_schemes[PM_S3_FAMILIES] = {
    [PM_S3_AMAZON] = {.names = PM_TEXTS("s3", "s3a", "s3n"),
                      .flags = PM_SCHEME_NAMES_ARE_ALIASES,
                      .settings = s3_settings,
                      .setting_prefixes = PM_TEXTS("s3.", "s3a.", "fs.s3a.", "fs.s3."),
                      .key_prefixes = PM_TEXTS("s3.", "s3a.", "fs.s3", "aws_"),
                      .mount = mount},
    [PM_S3_OSS] = {.names = PM_TEXTS("oss"),
                   .settings = oss_settings,
                   .key_prefixes = PM_TEXTS("fs.oss.", "oss.", "dlf."),
                   .mount = mount},
    [PM_S3_COMPATIBLE] = {.names = PM_TEXTS("gs", "cos", "cosn", "obs", "r2"), .mount = mount},
};

pm_s3_family pm_s3_family_of(const char *url) {
  const pm_scheme *scheme = pm_scheme_of(url);
  pm_s3_family family = 0;
  while (family < PM_S3_FAMILIES && scheme != &pm_s3_schemes[family]) {
    family++;
  }
  return family;
}
