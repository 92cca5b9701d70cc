#include "ext/scan.h"

#include "ext/ordering.h"

paimon_status scan_next(scan *s, paimon_error *err) {
  paimon_vector_free(s->batch);
  s->passed += (int64_t)s->length;
  s->length = 0;
  TRY(paimon_reader_next_batch(&s->batch, s->reader, err));
  s->length = s->batch == NULL ? 0 : paimon_vector_view(s->batch).length;
  return PAIMON_OK;
}

static paimon_status start_reader(scan *s, const projection *p, paimon_error *err) {
  const paimon_split *const *splits;
  const size_t count = paimon_scan_splits(s->planned, &splits);
  paimon_reader_free(s->reader);
  s->reader = NULL;
  s->passed = 0;
  s->length = 0;
  s->column_count = p->count;
  TRY(paimon_read_builder_set_projection(s->builder, p->asked, p->count, err));
  TRY(paimon_reader_open(&s->reader, s->builder, splits, count, err));
  return scan_next(s, err);
}

paimon_status scan_open(scan *s, const pushdown *request, const projection *p, paimon_error *err) {
  s->connection = request->table->connection;
  s->connection->stats.scans++;
  TRY(pushdown_builder(&s->builder, &s->is_lookup, request, err));
  s->poll = (host_poll){.connection = s->connection};
  paimon_read_builder_set_interrupt(s->builder, poll_interrupted, &s->poll);
  TRY(ordering_apply(s->builder, request, err));
  TRY(paimon_scan_plan(&s->planned, s->builder, err));
  return start_reader(s, p, err);
}

paimon_status scan_widen(scan *s, size_t *row, const projection *p, paimon_error *err) {
  const int64_t target = s->passed + (int64_t)*row;
  TRY(start_reader(s, p, err));
  while (s->batch != NULL && s->passed + (int64_t)s->length <= target) {
    TRY(scan_next(s, err));
  }
  *row = (size_t)(target - s->passed);
  return s->batch != NULL ? PAIMON_OK
                          : fail(err, PAIMON_CORRUPT, "the table's files changed during a read");
}

int64_t scan_close(scan *s) {
  int64_t rows = 0;
  paimon_vector_free(s->batch);
  paimon_reader_free(s->reader);
  paimon_scan_free(s->planned);
  if (s->builder != NULL) {
    for (int i = 0; i < PAIMON_COUNTER_COUNT; i++) {
      s->connection->stats.counters[i] +=
          paimon_read_builder_counter(s->builder, (paimon_counter)i);
    }
    rows = paimon_read_builder_counter(s->builder, PAIMON_ROWS_READ);
    paimon_read_builder_free(s->builder);
  }
  poll_release(&s->poll);
  *s = (scan){0};
  return rows;
}
