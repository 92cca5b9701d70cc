/* The merge engines deduplicate and first-row, which keep a key's last or first record whole. */
#include "engine/merge/engine_kind.h"

static paimon_status choose_record(int8_t *kind, uint32_t *source, const pm_merge_plan *m,
                                   uint32_t start, uint32_t end, paimon_error *err) {
  const int8_t *kinds = m->records->kinds;
  const bool first = (m->engine->flags & PM_MERGE_KEEPS_FIRST) != 0;
  *kind = PM_NO_RECORD;
  for (uint32_t row = start; row < end; row++) {
    if (pm_kind_retracts(kinds[row]) && m->engine->ignore_delete) {
      continue;
    }
    if (pm_kind_retracts(kinds[row]) && first) {
      return pm_invalid(err, "the first-row engine met a retraction; 'ignore-delete' skips them");
    }
    if (!first || *kind == PM_NO_RECORD) {
      *kind = kinds[row];
      *source = row;
    }
  }
  return PAIMON_OK;
}

const pm_engine_kind pm_deduplicate_engine = {.plan = choose_record};
const pm_engine_kind pm_first_row_engine = {.plan = choose_record};
