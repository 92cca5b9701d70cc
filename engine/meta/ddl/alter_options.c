/* SET and RESET. */
#include "engine/meta/ddl/alter.h"
#include "engine/meta/ddl/column_options.h"
#include "engine/meta/ddl/definition.h"
#include "engine/meta/option_rules.h"

/* What cannot change once a table has data, with its default. Java lets the last three change, and
 * then no longer finds or reads its files. */
static const paimon_option immutable[] = {
    {"aggregation.remove-record-on-delete", "false"},
    {"blob-descriptor-field", ""},
    {"blob-field", ""},
    {"blob-view-field", ""},
    {"bucket-function.type", "default"},
    {"bucket-key", ""},
    {"data-evolution.enabled", "false"},
    {"data-file.path-directory", ""},
    {"dynamic-bucket.initial-buckets", ""},
    {"force-lookup", "false"},
    {"index-file-in-data-file-dir", "false"},
    {"merge-engine", "deduplicate"},
    {"partial-update.remove-record-on-delete", "false"},
    {"partial-update.remove-record-on-sequence-group", ""},
    {"pk-clustering-override", "false"},
    {"row-tracking.enabled", "false"},
    {"rowkind.field", ""},
    {"sequence.snapshot-ordering", "false"},
    {"manifest.format", "avro"},
    {"partition.default-name", "__DEFAULT_PARTITION__"},
    {"partition.legacy-name", "true"},
};

static bool differs(const pm_options *before, const pm_options *after, const char *key,
                    const char *fallback) {
  const char *old = pm_option(before, key);
  const char *now = pm_option(after, key);
  old = old != NULL ? old : fallback;
  now = now != NULL ? now : fallback;
  const bool is_flag = pm_option_kind_of(key) == PM_OPTION_FLAG;
  return is_flag ? !pm_same_word(pm_slice_of(old), now) : strcmp(old, now) != 0;
}

static paimon_status check_with_data(const pm_options *before, const pm_options *after,
                                     paimon_error *err) {
  static const char *const one_way[] = {"ignore-delete", "ignore-update-before"};
  for (size_t i = 0; i < PM_COUNT(immutable); i++) {
    if (differs(before, after, immutable[i].key, immutable[i].value)) {
      return pm_invalid(err, "option '%s' cannot change once the table has data", immutable[i].key);
    }
  }
  for (size_t i = 0; i < PM_COUNT(one_way); i++) {
    if (pm_option_is(before, one_way[i], "", "true") &&
        !pm_option_is(after, one_way[i], "", "true")) {
      return pm_invalid(err, "option '%s' cannot be turned off once the table has data",
                        one_way[i]);
    }
  }
  int64_t old_buckets = -1;
  int64_t buckets = -1;
  PM_TRY(pm_option_integer(&old_buckets, before, "bucket", err));
  PM_TRY(pm_option_integer(&buckets, after, "bucket", err));
  if ((old_buckets == -1) != (buckets == -1)) {
    return pm_invalid(err, "option 'bucket' cannot change from or to -1 once the table has data");
  }
  if (differs(before, after, "deletion-vectors.enabled", "false") &&
      !pm_option_is(before, "deletion-vectors.modifiable", "", "true")) {
    return pm_invalid(err,
                      "changing 'deletion-vectors.enabled' can bring rows back: compact the table "
                      "fully and set 'deletion-vectors.modifiable' first");
  }
  if (pm_option(before, "pk-clustering-override") != NULL &&
      differs(before, after, "clustering.columns", "")) {
    return pm_invalid(err, "option 'clustering.columns' cannot change with pk-clustering-override");
  }
  return PAIMON_OK;
}

static paimon_status take_option(paimon_option *out, pm_change *change, bool resets) {
  static const char *fixed[] = {"primary-key", "partition", "type"};
  pm_parser *p = &change->parser;
  const bool quoted = pm_peek(p) == '\'' || pm_peek(p) == '"';
  paimon_option option = {0};
  PM_TRY(pm_take_literal(&option.key, p, "= \t\r\n"));
  if (pm_names_contain(&(pm_names){fixed, PM_COUNT(fixed)}, option.key)) {
    return pm_invalid(p->err, "option '%s' cannot change", option.key);
  }
  const bool stored = pm_option(&change->draft->options, option.key) != NULL;
  if (resets) {
    *out = option;
    return stored || pm_option_is_known(option.key)
               ? PAIMON_OK
               : pm_invalid(p->err, "the table has no option '%s'", option.key);
  }
  PM_TRY(pm_require(p, '='));
  PM_TRY(pm_take_literal(&option.value, p, ""));
  PM_TRY(pm_option_check_storable(&option, quoted || stored, p->err));
  return pm_option_tidy(out, p->arena, &option, p->err);
}

paimon_status pm_change_options(pm_change *change, bool resets) {
  pm_parser *p = &change->parser;
  pm_draft *draft = change->draft;
  const pm_options before = draft->options;
  pm_buffer given = {0};
  paimon_status status;
  const bool enclosed = pm_take(p, '(');
  do {
    paimon_option option;
    PM_STEP(take_option(&option, change, resets));
    pm_buffer_append(&given, &option, sizeof option);
  } while (pm_take(p, ','));
  PM_STEP(enclosed ? pm_require(p, ')') : PAIMON_OK);
  PM_STEP(pm_buffer_check(&given, p->err));
  const pm_options changes = {PM_ITEMS(given, paimon_option), PM_ITEM_COUNT(given, paimon_option)};
  PM_STEP(pm_options_merge(&draft->options, draft->arena, &before, &changes, p->err));
  status = change->has_data ? check_with_data(&before, &draft->options, p->err) : PAIMON_OK;

done:
  pm_buffer_release(&given);
  return status;
}
