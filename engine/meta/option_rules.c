#include "engine/meta/option_rules.h"

/* Options that change what a read returns and that we do not implement, each with the values that
 * are harmless. Every other such option is honoured where it applies: in store.c, travel.c,
 * engine/scan and the merge engines. */
static const struct {
  const char *key;
  const char *feature;
  const char *harmless[8];
} unreadable[] = {
    {"type", "this kind of table", {"table", "materialized-table"}},
    {"chain-table.enabled", "a chain table", {"false"}},
    {"query-auth.enabled", "a table with row filters or column masks", {"false"}},
    {"postpone.merge-on-read", "reading postponed buckets", {"false"}},
    {"blob-as-descriptor", "reading blobs as descriptors", {"false"}},
    {"incremental-to-auto-tag", "reading up to an automatic tag", {NULL}},
    {"scan.file-creation-time-millis", "choosing files by their age", {NULL}},
    {"scan.creation-time-millis", "choosing files by their age", {NULL}},
    {"scan.mode",
     "this scan mode",
     {"default", "latest", "latest-full", "full", "from-snapshot", "from-snapshot-full",
      "from-timestamp", "incremental"}},
};

/* Options that say what the stored files mean, with their defaults. A name that ends in a dot
 * stands for all that start with it. */
static const paimon_option layout[] = {
    {"type", "table"},
    {"bucket", "-1"},
    {"bucket-key", ""},
    {"bucket-function.type", "default"},
    {"primary-key", ""},
    {"primary-key.nullable", "false"},
    {"partition", ""},
    {"partition.default-name", "__DEFAULT_PARTITION__"},
    {"partition.legacy-name", "true"},
    {"merge-engine", "deduplicate"},
    {"fields.", ""},
    {"sequence.field", ""},
    {"sequence.field.sort-order", "ascending"},
    {"sequence.snapshot-ordering", "false"},
    {"rowkind.field", ""},
    {"aggregation.remove-record-on-delete", "false"},
    {"partial-update.remove-record-on-delete", "false"},
    {"partial-update.remove-record-on-sequence-group", ""},
    {"changelog-producer", "none"},
    {"deletion-vectors.enabled", "false"},
    {"force-lookup", "false"},
    {"row-tracking.enabled", "false"},
    {"data-evolution.enabled", "false"},
    {"data-file.path-directory", ""},
    {"index-file-in-data-file-dir", "false"},
    {"manifest.format", "avro"},
    {"pk-clustering-override", "false"},
    {"blob-field", ""},
    {"blob-descriptor-field", ""},
    {"blob-view-field", ""},
    {"vector-field", ""},
    {"chain-table.enabled", "false"},
    {"query-auth.enabled", "false"},
};

paimon_status pm_options_check_readable(const pm_options *options, paimon_error *err) {
  for (size_t i = 0; i < PM_COUNT(unreadable); i++) {
    const char *value = pm_option(options, unreadable[i].key);
    bool harmless = value == NULL;
    for (size_t j = 0; !harmless && j < PM_COUNT(unreadable[i].harmless); j++) {
      harmless = unreadable[i].harmless[j] != NULL &&
                 pm_option_is(options, unreadable[i].key, "", unreadable[i].harmless[j]);
    }
    if (!harmless) {
      return pm_unsupported(err, "%s is not supported (%s=%s)", unreadable[i].feature,
                            unreadable[i].key, value);
    }
  }
  return PAIMON_OK;
}

static const paimon_option *layout_rule(const char *key) {
  for (size_t i = 0; i < PM_COUNT(layout); i++) {
    const size_t size = strlen(layout[i].key);
    if (strncmp(key, layout[i].key, size) == 0 && (key[size] == 0 || key[size - 1] == '.')) {
      return &layout[i];
    }
  }
  return NULL;
}

paimon_status pm_options_check_overrides(const pm_options *overrides, const pm_options *stored,
                                         paimon_error *err) {
  for (size_t i = 0; i < overrides->count; i++) {
    const paimon_option *given = &overrides->items[i];
    const char *current = pm_option(stored, given->key);
    if (current == NULL && !pm_option_is_known(given->key)) {
      size_t edits;
      const pm_slice nearest = pm_option_nearest(given->key, &edits);
      return pm_invalid(err, "unknown option '%s'; did you mean '%.*s'?", given->key,
                        (int)nearest.size, (const char *)nearest.data);
    }
    const paimon_option *rule = layout_rule(given->key);
    if (rule == NULL) {
      continue;
    }
    current = current != NULL ? current : rule->value;
    if (!pm_same_word(pm_slice_of(given->value), current)) {
      return pm_invalid(err, "option '%s' defines how the table is stored, and is '%s', not '%s'",
                        given->key, current, given->value);
    }
  }
  return PAIMON_OK;
}
