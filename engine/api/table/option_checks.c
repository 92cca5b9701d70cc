/* Implements the checks of table options that paimonlite/sys/definition.h declares for ext/. */
#include "engine/meta/options/option_rules.h"
#include "engine/read/table.h"
#include "paimonlite/sys/definition.h"

paimon_status paimon_option_check_storable(paimon_option option, bool allow_custom,
                                           paimon_error *err) {
  return pm_option_check_storable(&option, allow_custom, err);
}

paimon_status paimon_table_is_override(bool *out, const paimon_table *table, paimon_option option,
                                       paimon_error *err) {
  *out = false;
  const pm_option_id id = pm_opt_find(option.key);
  if (id == PM_OPT_UNKNOWN || pm_opt_has_trait(id, PM_DEFINES_LAYOUT) ||
      table->store->listing != NULL) {
    return PAIMON_OK;
  }
  const pm_schema *first;
  const paimon_status status = pm_store_schema(&first, table->store, 0, err);
  if (status != PAIMON_OK && status != PAIMON_NOT_FOUND) {
    return status;
  }
  const char *stored = status == PAIMON_OK ? pm_option(&first->options, option.key) : NULL;
  *out = stored == NULL || strcmp(stored, option.value) != 0;
  return PAIMON_OK;
}
