/* Counts the rows of splits: from the manifests where they tell, and otherwise by reading. */
#include "engine/read/order/order.h"
#include "engine/read/read_builder.h"

/* The split's row count from its manifests, or -1 if it must be read. A split with uncommitted
 * changes always gets -1: it may be read only once, and a count has to use up that one read. */
static int64_t known_rows(const paimon_read_builder *builder, const paimon_split *split) {
  bool whole;
  if (builder->filter != NULL || builder->partitions != NULL || split->is_realtime ||
      pm_order_bounds_locators(builder->order) || !pm_table_shows_rows(builder->table)) {
    return -1;
  }
  const int64_t rows = pm_split_sure_rows(split, &whole);
  return whole ? rows : -1;
}

static paimon_status count_by_reading(int64_t *total, const paimon_read_builder *builder,
                                      const pm_buffer *splits, paimon_error *err) {
  pm_projection *nothing;
  PM_TRY(pm_projection_new(&nothing, builder->table, NULL, 0, err));
  paimon_read_builder counting = *builder;
  counting.projections[PM_PROJECTION_WAYS - 1] = nothing;
  counting.switches[PAIMON_EXACT_FILTER] = 1;
  counting.limit = builder->limit < 0 ? -1 : PM_MAX(builder->limit - *total, 0);
  counting.sizer = NULL;
  paimon_reader *reader;
  paimon_status status;
  PM_STEP(paimon_reader_open(&reader, &counting, PM_ITEMS(*splits, const paimon_split *),
                             PM_ITEM_COUNT(*splits, const paimon_split *), err));
  for (paimon_vector *batch;; pm_release(batch)) {
    PM_STEP(paimon_reader_next_batch(&batch, reader, err));
    if (batch == NULL) {
      break;
    }
    *total += (int64_t)batch->length;
  }

done:
  paimon_reader_free(reader);
  pm_release(nothing);
  return status;
}

paimon_status paimon_count_rows(int64_t *out, const paimon_read_builder *builder,
                                const paimon_split *const *splits, size_t count,
                                paimon_error *err) {
  pm_buffer unknown = {0};
  int64_t total = 0;
  paimon_status status;
  *out = 0;
  for (size_t i = 0; i < count; i++) {
    PM_STEP(pm_builder_admits(builder, splits[i], err));
    const int64_t rows = known_rows(builder, splits[i]);
    if (rows < 0) {
      pm_buffer_append(&unknown, &splits[i], sizeof *splits);
    }
    total += PM_MAX(rows, 0);
  }
  PM_STEP(pm_buffer_check(&unknown, err));
  if (unknown.size > 0) {
    PM_STEP(count_by_reading(&total, builder, &unknown, err));
  }
  *out = builder->limit < 0 ? total : PM_MIN(total, builder->limit);

done:
  pm_buffer_release(&unknown);
  return status;
}
