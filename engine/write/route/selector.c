/* The paimon_write_selector of the public API, which tells a caller that has several writers which
 * writer and bucket each row must go to. */

#include "engine/base/os/thread.h"
#include "engine/data/arrow/arrow.h"
#include "engine/meta/binary_row.h"
#include "engine/write/route/router.h"
#include "engine/write/write_builder.h"

struct paimon_write_selector {
  const pm_store *store;
  pm_write_rules rules;
  bool assigns;
  pm_mutex lock; /* Guards `router`. */
  pm_router router;
};

static paimon_status selector_new(paimon_write_selector **out, const paimon_write_builder *builder,
                                  int32_t writer_count, bool assigns, paimon_error *err) {
  const pm_store *store = builder->table->store;
  *out = NULL;
  if (writer_count < 1) {
    return pm_invalid(err, "a selector needs at least one writer");
  }
  if (store->settings.buckets == (pm_store_has_key(store) ? PM_BUCKET_POSTPONE : -1)) {
    return PAIMON_OK;
  }
  paimon_write_selector *selector = calloc(1, sizeof *selector);
  PM_ALLOCATED(selector);
  selector->store = pm_retain(store);
  selector->assigns = assigns;
  pm_mutex_init(&selector->lock);
  paimon_status status;
  PM_STEP(pm_write_rules_init(&selector->rules, store, err));
  PM_STEP(pm_router_init(&selector->router, store, PM_ALL_WRITERS, writer_count, err));
  *out = selector;
  selector = NULL;

done:
  paimon_write_selector_free(selector);
  return status;
}

paimon_status paimon_write_selector_new(paimon_write_selector **out,
                                        const paimon_write_builder *builder, int32_t writer_count,
                                        paimon_error *err) {
  return selector_new(out, builder, writer_count, true, err);
}

paimon_status paimon_write_selector_new_stateless(paimon_write_selector **out,
                                                  const paimon_write_builder *builder,
                                                  int32_t writer_count, paimon_error *err) {
  return selector_new(out, builder, writer_count, false, err);
}

void paimon_write_selector_free(paimon_write_selector *selector) {
  if (selector != NULL) {
    pm_router_release(&selector->router);
    pm_write_rules_release(&selector->rules);
    pm_mutex_destroy(&selector->lock);
    pm_release(selector->store);
    free(selector);
  }
}

static paimon_status select_row(int32_t *writer, int32_t *bucket, paimon_write_selector *s,
                                pm_rows row, paimon_error *err) {
  pm_slice partition;
  int64_t hash;
  PM_TRY(pm_router_partition(&partition, &s->router, row.columns, row.start, err));
  PM_TRY(pm_router_hash(&hash, &s->router, row, err));
  if (s->store->settings.buckets > 0) {
    *bucket = pm_bucket_of(s->router.function, hash, s->store->settings.buckets);
  } else if (s->assigns) {
    pm_assigner *assigner;
    PM_TRY(pm_router_assigner(&assigner, &s->router, s->store, partition, err));
    PM_TRY(pm_assigner_prepare(assigner, s->store, &hash, 1, err));
    PM_TRY(pm_assigner_assign(bucket, assigner, (uint32_t)hash, PAIMON_ANY_BUCKET, err));
  } else {
    *bucket = PAIMON_ANY_BUCKET;
  }
  const int32_t step =
      *bucket == PAIMON_ANY_BUCKET ? pm_router_hash_range(&s->router, (uint32_t)hash) : *bucket;
  *writer = pm_router_writer(&s->router, pm_router_first_writer(&s->router, partition), step);
  return PAIMON_OK;
}

static paimon_status select_rows(int32_t *writers, int32_t *buckets, paimon_write_selector *s,
                                 const paimon_vector *batch, paimon_error *err) {
  for (size_t i = 0; i < batch->length; i++) {
    int32_t unwanted;
    int32_t bucket;
    PM_TRY(select_row(writers != NULL ? &writers[i] : &unwanted, &bucket, s,
                      pm_rows_of(batch, i, 1), err));
    if (buckets != NULL) {
      buckets[i] = bucket;
    }
  }
  return PAIMON_OK;
}

paimon_status paimon_write_selector_select(int32_t *writers, int32_t *buckets,
                                           paimon_write_selector *selector,
                                           const struct ArrowArray *array,
                                           const struct ArrowSchema *schema, paimon_error *err) {
  paimon_vector *batch;
  paimon_vector *filled = NULL;
  paimon_status status;
  PM_TRY(pm_arrow_import(&batch, array, schema, selector->store->schema->row, err));
  PM_STEP(
      pm_rules_fill_defaults(&filled, &selector->rules, pm_rows_of(batch, 0, batch->length), err));
  pm_lock(&selector->lock);
  status = select_rows(writers, buckets, selector, filled != NULL ? filled : batch, err);
  pm_unlock(&selector->lock);

done:
  pm_release(filled);
  pm_release(batch);
  return status;
}
