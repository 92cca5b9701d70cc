/* Plans a scan that includes the uncommitted rows of a write. */
#include "engine/api/serial/table_serial.h"
#include "engine/read/read_builder.h"
#include "paimonlite/paimon_write.h"

static paimon_status check_same_table(const paimon_table *table, const paimon_table *view,
                                      paimon_error *err) {
  int64_t own;
  int64_t written;
  if (table->view != PM_VIEW_ROWS || table->store->in_the_past) {
    return pm_invalid(err, "a real-time scan reads a table's present rows, and '%s' is %s",
                      table->name, table->view != PM_VIEW_ROWS ? "a system table" : "in the past");
  }
  /* The scan runs with the write's options, and would ignore these two if `table` set them. */
  const pm_options *options = &table->store->options;
  const pm_option_id narrowing =
      pm_opt_is_default(options, PM_OPT_SCAN_BUCKET) ? PM_OPT_SCAN_PARTITIONS : PM_OPT_SCAN_BUCKET;
  if (!pm_opt_is_default(options, narrowing)) {
    return pm_unsupported(
        err, "a real-time scan with option '%s' is not supported; narrow the read builder instead",
        pm_opt_key(narrowing));
  }
  PM_TRY(pm_store_identity(&own, table->store, err));
  PM_TRY(pm_store_identity(&written, view->store, err));
  return own == written
             ? PAIMON_OK
             : pm_invalid(err, "the write is of another table or schema than '%s'", table->name);
}

paimon_status paimon_scan_plan_realtime(paimon_scan **out, const paimon_read_builder *builder,
                                        paimon_write *write, paimon_error *err) {
  paimon_table *view;
  paimon_status status;
  *out = NULL;
  PM_TRY(paimon_write_view(&view, write, err));
  paimon_read_builder of_view = *builder;
  of_view.table = view;
  PM_STEP(check_same_table(builder->table, view, err));
  PM_STEP(paimon_scan_plan(out, &of_view, err));
  (*out)->planned_for = pm_retain(builder->table->store);
  for (size_t i = 0; i < PM_ITEM_COUNT((*out)->splits, paimon_split *); i++) {
    paimon_split *split = PM_ITEMS((*out)->splits, paimon_split *)[i];
    split->is_realtime = pm_split_is_uncommitted(split);
  }

done:
  pm_release(view);
  return status;
}
