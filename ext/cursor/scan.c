#include "ext/cursor/scan.h"

#include "ext/plan/lone_min.h"
#include "ext/plan/ordering.h"
#include "ext/transaction/read_sets.h"
#include "paimonlite/sys/planner.h"

static size_t length_of(const paimon_vector *batch) {
  return batch == NULL ? 0 : paimon_vector_view(batch).length;
}

paimon_status scan_next(scan *s, paimon_error *err) {
  paimon_vector_free(s->batch);
  s->passed += (int64_t)s->length;
  s->batch = NULL;
  s->length = 0;
  if (s->reader != NULL) {
    TRY(paimon_reader_next_batch(&s->batch, s->reader, err));
  } else if (s->sorted != NULL && !(s->ends_after_one_batch && s->passed > 0)) {
    TRY(paimon_sorted_reader_next(&s->batch, s->sorted, err));
  }
  s->length = length_of(s->batch);
  return PAIMON_OK;
}

paimon_status scan_read_planned(scan *s, paimon_error *err) {
  const paimon_split *const *splits;
  const size_t count = paimon_scan_splits(s->planned, &splits);
  TRY(paimon_reader_open(&s->reader, s->builder, splits, count, err));
  return scan_next(s, err);
}

static paimon_status start_sorted(scan *s, paimon_error *err) {
  if (s->planned == NULL) {
    TRY(paimon_scan_plan(&s->planned, s->builder, err));
  }
  s->connection->stats.sorts++;
  s->sort.builder = s->builder;
  s->sort.scan = s->planned;
  TRY(paimon_sorted_reader_open(&s->sorted, &s->sort, err));
  return scan_next(s, err);
}

static paimon_status start(scan *s, const projection *p, paimon_error *err) {
  paimon_vector_free(s->batch);
  paimon_reader_free(s->reader);
  paimon_sorted_reader_free(s->sorted);
  s->batch = NULL;
  s->reader = NULL;
  s->sorted = NULL;
  s->passed = 0;
  s->length = 0;
  s->column_count = p->count;
  TRY(paimon_read_builder_set_projection(s->builder, p->asked, p->count, err));
  if (s->sort.key_count > 0) {
    return start_sorted(s, err);
  }
  if (s->planned == NULL) {
    bool answered;
    TRY(paimon_look_up(&s->batch, &answered, s->builder, err));
    if (answered) {
      s->length = length_of(s->batch);
      return PAIMON_OK;
    }
    TRY(paimon_scan_plan(&s->planned, s->builder, err));
  }
  return scan_read_planned(s, err);
}

static paimon_status make_builder(scan *s, const pushdown *request, paimon_error *err) {
  s->connection = request->table->connection;
  s->connection->stats.scans++;
  TRY(pushdown_builder(&s->builder, &s->is_lookup, request, err));
  TRY(read_sets_add(&s->connection->transaction, request->opened, s->builder, err));
  s->poll = (host_poll){.connection = s->connection};
  paimon_read_builder_set_interrupt(s->builder, poll_interrupted, &s->poll);
  return ordering_apply(s->builder, request, err);
}

paimon_status scan_count(int64_t *out, const pushdown *request, paimon_error *err) {
  scan s = {0};
  paimon_status status;
  STEP(make_builder(&s, request, err));
  STEP(paimon_read_builder_set_projection(s.builder, NULL, 0, err));
  STEP(paimon_scan_plan(&s.planned, s.builder, err));
  const paimon_split *const *splits;
  const size_t count = paimon_scan_splits(s.planned, &splits);
  STEP(paimon_count_rows(out, s.builder, splits, count, err));

done:
  scan_close(&s);
  return status;
}

static paimon_status open_read(scan *s, const pushdown *request, const projection *p,
                               paimon_error *err) {
  TRY(make_builder(s, request, err));
  if (request->plan->sorts) {
    TRY(sorting_request(&s->sort, s->keys, request, err));
  }
  TRY(start(s, p, err));
  if (s->planned == NULL) {
    s->connection->stats.direct_lookups++;
  }
  return PAIMON_OK;
}

paimon_status scan_open(scan *s, const pushdown *request, const projection *p, paimon_error *err) {
  if (!request->plan->found.is_lone_min) {
    return open_read(s, request, p, err);
  }
  plan sorted;
  lone_min_plan(&sorted, request->plan);
  sqlite3_value *values[MOST_TERMS] = {0};
  for (size_t i = 0; i < request->plan->term_count; i++) {
    values[i] = request->values[i];
  }
  pushdown first_rows = *request;
  first_rows.plan = &sorted;
  first_rows.values = values;
  s->ends_after_one_batch = true;
  return open_read(s, &first_rows, p, err);
}

paimon_status scan_widen(scan *s, size_t *row, const projection *p, paimon_error *err) {
  const int64_t target = s->passed + (int64_t)*row;
  TRY(start(s, p, err));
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
  paimon_sorted_reader_free(s->sorted);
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
