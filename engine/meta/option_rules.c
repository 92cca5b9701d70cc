#include "engine/meta/option_rules.h"

/* An option that we do not implement, with the values that are harmless. */
typedef struct refusal {
  const char *key;
  const char *feature;
  const char *harmless[8];
} refusal;

/* Those that change what a read returns. Every other such option is honoured where it applies: in
 * store.c, travel.c, engine/scan and the merge engines. */
static const refusal unreadable[] = {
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

/* Those that change what a write must produce. The others are honoured in engine/write. */
static const refusal unwritable[] = {
    {"type", "writing this kind of table", {"table"}},
    {"data-evolution.enabled", "writing with data evolution", {"false"}},
    {"blob-field", "writing blobs", {""}},
    {"blob-descriptor-field", "writing blobs", {""}},
    {"blob.stored-descriptor-fields", "writing blobs", {""}},
    {"blob-view-field", "writing blobs", {""}},
    {"vector-field", "writing vector files", {""}},
    {"vector.file.format", "writing vector files", {""}},
    {"pk-clustering-override", "writing clustered primary-key files", {"false"}},
    {"primary-key.nullable", "writing nullable keys", {"false"}},
    {"pk-bitmap.index.columns", "keeping a primary-key index", {""}},
    {"pk-btree.index.columns", "keeping a primary-key index", {""}},
    {"pk-full-text.index.columns", "keeping a primary-key index", {""}},
    {"pk-vector.index.columns", "keeping a primary-key index", {""}},
    {"upsert-key", "writing by an upsert key", {""}},
    {"data-file.external-paths.strategy", "writing to external paths", {"none"}},
    {"metastore.partitioned-table", "keeping partitions in a metastore", {"false"}},
    {"metadata.iceberg.storage", "keeping Iceberg metadata", {"disabled"}},
    {"commit.callbacks", "running commit callbacks", {""}},
    {"incremental-between", "writing through an incremental read", {NULL}},
    {"incremental-between-timestamp", "writing through an incremental read", {NULL}},
    {"scan.bucket", "writing through a read of one bucket", {NULL}},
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

static paimon_status refuse(const pm_options *options, const refusal *rules, size_t count,
                            paimon_error *err) {
  for (size_t i = 0; i < count; i++) {
    const char *value = pm_option(options, rules[i].key);
    bool harmless = value == NULL;
    for (size_t j = 0; !harmless && j < PM_COUNT(rules[i].harmless); j++) {
      harmless = rules[i].harmless[j] != NULL &&
                 pm_option_is(options, rules[i].key, "", rules[i].harmless[j]);
    }
    if (!harmless) {
      return pm_unsupported(err, "%s is not supported (%s=%s)", rules[i].feature, rules[i].key,
                            value);
    }
  }
  return PAIMON_OK;
}

paimon_status pm_options_check_readable(const pm_options *options, paimon_error *err) {
  return refuse(options, unreadable, PM_COUNT(unreadable), err);
}

paimon_status pm_options_check_writable(const pm_options *options, paimon_error *err) {
  return refuse(options, unwritable, PM_COUNT(unwritable), err);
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

bool pm_option_defines_layout(const char *key) {
  return layout_rule(key) != NULL;
}

paimon_status pm_options_check_overrides(const pm_options *overrides, const pm_options *stored,
                                         paimon_error *err) {
  bool forced;
  PM_TRY(pm_option_flag(&forced, overrides, "force-write", err));
  for (size_t i = 0; i < overrides->count; i++) {
    const paimon_option *given = &overrides->items[i];
    const char *current = pm_option(stored, given->key);
    if (current == NULL && !pm_option_is_known(given->key)) {
      return pm_option_refuse_unknown(given->key, false, err);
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
