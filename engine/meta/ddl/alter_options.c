/* The changes SET and RESET, and the rules for which options may change once a table has data. */
#include "engine/meta/ddl/alter.h"
#include "engine/meta/ddl/column_options.h"
#include "engine/meta/ddl/definition.h"
#include "engine/meta/options/option_rules.h"

static bool differs(const pm_options *before, const pm_options *after, pm_option_id id) {
  const char *old = pm_opt_text(before, id);
  const char *now = pm_opt_text(after, id);
  old = old != NULL ? old : "";
  now = now != NULL ? now : "";
  const bool is_flag = pm_option_specs[id].type == PM_OPTION_FLAG;
  return is_flag ? !pm_same_word(pm_slice_of(old), now) : strcmp(old, now) != 0;
}

paimon_status pm_options_check_change(const pm_options *before, const pm_options *after,
                                      paimon_error *err) {
  for (pm_option_id id = 0; id < PM_OPT_UNKNOWN; id++) {
    if (pm_opt_has_trait(id, PM_IMMUTABLE) && differs(before, after, id)) {
      return pm_invalid(err, "option '%s' cannot change once the table has data", pm_opt_key(id));
    }
    if (pm_opt_has_trait(id, PM_STAYS_ON) && pm_opt_is(before, id, "true") &&
        !pm_opt_is(after, id, "true")) {
      return pm_invalid(err, "option '%s' cannot be turned off once the table has data",
                        pm_opt_key(id));
    }
    PM_TRY(pm_option_check_stays_off(id, before, after, err));
  }
  int64_t old_buckets;
  int64_t buckets;
  PM_TRY(pm_opt_number(&old_buckets, before, PM_OPT_BUCKET, err));
  PM_TRY(pm_opt_number(&buckets, after, PM_OPT_BUCKET, err));
  if ((old_buckets == -1) != (buckets == -1)) {
    return pm_invalid(err, "option 'bucket' cannot change from or to -1 once the table has data");
  }
  if (differs(before, after, PM_OPT_DELETION_VECTORS_ENABLED) &&
      !pm_opt_is(before, PM_OPT_DELETION_VECTORS_MODIFIABLE, "true")) {
    return pm_invalid(err,
                      "changing 'deletion-vectors.enabled' can bring rows back: compact the table "
                      "fully and set 'deletion-vectors.modifiable' first");
  }
  if (pm_opt_given(before, PM_OPT_PK_CLUSTERING_OVERRIDE) != NULL &&
      differs(before, after, PM_OPT_CLUSTERING_COLUMNS)) {
    return pm_invalid(err, "option 'clustering.columns' cannot change with pk-clustering-override");
  }
  return PAIMON_OK;
}

static paimon_status take_option(paimon_option *out, pm_change *change, bool resets) {
  pm_parser *p = &change->parser;
  const bool quoted = pm_peek(p) == '\'' || pm_peek(p) == '"';
  paimon_option option = {0};
  PM_TRY(pm_take_literal(&option.key, p, "= \t\r\n"));
  const pm_option_id id = pm_opt_find(option.key);
  if (pm_opt_has_trait(id, PM_FIXED_AT_CREATE)) {
    return pm_invalid(p->err, "option '%s' cannot change", option.key);
  }
  const bool stored = pm_option(&change->draft->options, option.key) != NULL;
  if (resets) {
    *out = option;
    return stored || id != PM_OPT_UNKNOWN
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
  if (enclosed) {
    PM_STEP(pm_require(p, ')'));
  }
  PM_STEP(pm_buffer_check(&given, p->err));
  const pm_options changes = {PM_ITEMS(given, paimon_option), PM_ITEM_COUNT(given, paimon_option)};
  PM_STEP(pm_options_merge(&draft->options, draft->arena, &before, &changes, p->err));
  status = change->has_data ? pm_options_check_change(&before, &draft->options, p->err) : PAIMON_OK;

done:
  pm_buffer_release(&given);
  return status;
}
