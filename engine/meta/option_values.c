/* Which options a schema may hold, and how their values are spelled. */
#include "engine/data/java_parse.h"
#include "engine/meta/option_rules.h"

/* Lists of words, here and below, have a space after each. */
static const paimon_option choices[] = {
    {"batch-scan-mode", "none compact "},
    {"bucket-function.type", "default mod hive "},
    {"changelog-producer", "none input full-compaction lookup "},
    {"clustering.incremental.mode", "global-sort local-sort "},
    {"consumer.mode", "exactly-once at-least-once "},
    {"data-file.external-paths.strategy",
     "none specific-fs round-robin entropy-inject weight-robin "},
    {"incremental-between-scan-mode", "auto delta changelog diff "},
    {"lookup-compact", "radical gentle "},
    {"manifest.format", "avro orc parquet "},
    {"merge-engine", "deduplicate partial-update aggregation first-row "},
    {"metastore.tag-to-partition.preview", "none process-time watermark batch "},
    {"scan.mode", "default latest latest-full full "},
    {"sequence.field.sort-order", "ascending descending "},
    {"snapshot.expire.execution-mode", "sync async "},
    {"sort-engine", "min-heap loser-tree "},
    {"stream-scan-mode", "none compact-bucket-table file-monitor "},
    {"tag.automatic-creation", "none process-time watermark batch "},
    {"tag.creation-period", "daily hourly two-hours "},
    {"tag.period-formatter", "with_dashes without_dashes without_dashes_and_spaces "},
    {"type", "table "},
    {"variant.shredding.inferenceMode", "per-file adaptive "},
    {"write.sequence-number-init-mode", "scan snapshot "},
};

/* These say where a table is, or which of its states one reader wants. */
static const char never_stored[] =
    "path branch auto-create scan.snapshot-id scan.tag-name scan.timestamp scan.timestamp-millis "
    "scan.watermark scan.version scan.file-creation-time-millis scan.creation-time-millis "
    "incremental-between incremental-between-timestamp incremental-to-auto-tag ";

/* Features whose rules we do not check. */
static const char unchecked[] =
    "pk-bitmap.index.columns pk-btree.index.columns pk-full-text.index.columns "
    "pk-vector.index.columns vector.file.format ";

static bool is_among(pm_slice text, const char *words) {
  for (size_t size; *words != 0; words += size + 1) {
    size = strcspn(words, " ");
    char word[64] = {0};
    pm_copy(word, words, PM_MIN(size, sizeof word - 1));
    if (pm_same_word(text, word)) {
      return true;
    }
  }
  return false;
}

static bool ends_with(const char *text, const char *end) {
  return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

bool pm_option_is_credential(const char *key) {
  static const char *const signs[] = {"secret",     "password",  "token",
                                      "access-key", "accesskey", "access.key"};
  for (size_t i = 0; i < PM_COUNT(signs); i++) {
    if (strcasestr(key, signs[i]) != NULL) {
      return true;
    }
  }
  return false;
}

static bool is_stats_mode(const char *value) {
  static const char start[] = "truncate(";
  const size_t skip = sizeof start - 1;
  const pm_slice text = pm_slice_of(value);
  int64_t length;
  if (text.size > skip && pm_same_word((pm_slice){text.data, skip}, start) &&
      ends_with(value, ")")) {
    return pm_parse_int64(&length, (pm_slice){text.data + skip, text.size - skip - 1}) &&
           length > 0 && length <= INT32_MAX;
  }
  return is_among(text, "none counts full ");
}

/* What the value should have been, or NULL if it is well formed. */
static const char *misspelling(const paimon_option *option, pm_option_kind kind) {
  const pm_slice text = pm_slice_of(option->value);
  int64_t number;
  pm_value real;
  paimon_error ignored;
  const pm_options alone = {option, 1};
  switch (kind) {
    case PM_OPTION_FLAG:
      return is_among(text, "true false ") ? NULL : "true or false";
    case PM_OPTION_INT:
      return pm_parse_int64(&number, text) && number == (int32_t)number ? NULL : "a 32-bit integer";
    case PM_OPTION_LONG:
      return pm_parse_int64(&number, text) ? NULL : "an integer";
    case PM_OPTION_REAL:
      return pm_java_parse(&real, &pm_type_double, text) ? NULL : "a number";
    case PM_OPTION_SIZE:
      return pm_option_bytes(&number, &alone, option->key, &ignored) == PAIMON_OK
                 ? NULL
                 : "a size such as '128 mb'";
    case PM_OPTION_DURATION:
      return pm_option_millis(&number, &(pm_options){option, 1}, option->key, &ignored) == PAIMON_OK
                 ? NULL
                 : "a duration such as '1 h'";
    case PM_OPTION_MAP:
      return strchr(option->value, ':') != NULL ? NULL : "a list such as '0:a,1:b'";
    case PM_OPTION_TEXT:
      return !ends_with(option->key, ".stats-mode") || is_stats_mode(option->value)
                 ? NULL
                 : "none, counts, truncate(N) or full";
    default:
      return NULL;
  }
}

static paimon_status check_unknown(const char *key, bool deliberate, paimon_error *err) {
  if (pm_option_is_credential(key)) {
    return pm_invalid(err, "option '%s' looks like a credential, and those are never stored", key);
  }
  return pm_option_refuse_unknown(key, deliberate, err);
}

paimon_status pm_option_check_storable(const paimon_option *option, bool deliberate,
                                       paimon_error *err) {
  const char *key = option->key;
  const pm_option_kind kind = pm_option_kind_of(key);
  if (kind == PM_OPTION_UNKNOWN) {
    return check_unknown(key, deliberate, err);
  }
  if (kind == PM_OPTION_OURS || is_among(pm_slice_of(key), never_stored)) {
    return pm_invalid(err, "option '%s' is for opening a table, and cannot be stored in one", key);
  }
  if (is_among(pm_slice_of(key), unchecked)) {
    return pm_unsupported(err, "setting the option '%s' is not supported", key);
  }
  for (size_t i = 0; i < PM_COUNT(choices); i++) {
    if (strcmp(key, choices[i].key) == 0 &&
        !is_among(pm_slice_of(option->value), choices[i].value)) {
      return pm_invalid(err, "option '%s' cannot be '%s'; the choices are: %.*s", key,
                        option->value, (int)strlen(choices[i].value) - 1, choices[i].value);
    }
  }
  const char *wanted = misspelling(option, kind);
  return wanted != NULL
             ? pm_invalid(err, "option '%s' must be %s, not '%s'", key, wanted, option->value)
             : pm_options_check_readable(&(pm_options){option, 1}, err);
}
