/* Gives a sorted read (paimonlite/sys/sorted.h) in rounds. Each round finds more of the first rows
 * than the one before, and skips those that were given. The last round sorts all rows. */
#include "engine/exec/order/top_rows.h"
#include "engine/read/read_builder.h"
#include "paimonlite/sys/planner.h"

enum {
  GROWTH = 32,
  FEWEST_IN_LATER_ROUND = 64,
  MOST_IN_FIRST_ROUND = 1 << 17,
  /* A caller that wants this many more rows than it expected probably wants them all. */
  MOST_IN_LATER_ROUND = 1 << 14,
};

#define ALL_ROWS SIZE_MAX

struct paimon_sorted_reader {
  paimon_sort_request request;
  paimon_sort_key keys[PAIMON_MOST_SORT_KEYS];
  int64_t stored_rows;

  pm_pass *pass; /* The rows of the current round; NULL before the first and at the end. */
  size_t limit;  /* How many rows the round has at most; 0 before the first. */
  size_t passed; /* How many of them have been given or skipped. */
  size_t given;  /* How many rows have been given in all rounds. */
  paimon_error failure;
};

static const pm_projection *projection_of(const paimon_read_builder *builder) {
  return builder->projections[pm_builder_way(builder)];
}

static paimon_status check_request(const paimon_sort_request *request, paimon_error *err) {
  const paimon_read_builder *builder = request->builder;
  const paimon_type *row = builder->table->type;
  bool is_valid = builder->table->view == PM_VIEW_ROWS && builder->order == NULL &&
                  builder->limit < 0 && projection_of(builder)->parts == NULL &&
                  request->key_count >= 1 && request->key_count <= PAIMON_MOST_SORT_KEYS;
  for (size_t k = 0; is_valid && k < request->key_count; k++) {
    const size_t column = request->keys[k].column;
    is_valid = column == PAIMON_ROW_LOCATOR ||
               (column < row->field_count && !pm_type_is_nested(row->fields[column].type));
  }
  return is_valid ? PAIMON_OK : pm_invalid(err, "this read cannot be sorted by those keys");
}

paimon_status paimon_sorted_reader_open(paimon_sorted_reader **out,
                                        const paimon_sort_request *request, paimon_error *err) {
  *out = NULL;
  PM_TRY(check_request(request, err));
  paimon_sorted_reader *r = *out = calloc(1, sizeof *r);
  PM_ALLOCATED(r);
  memcpy(r->keys, request->keys, request->key_count * sizeof *r->keys);
  r->request = *request;
  r->request.keys = r->keys;
  r->stored_rows = paimon_scan_stored_rows(request->scan);
  return PAIMON_OK;
}

void paimon_sorted_reader_free(paimon_sorted_reader *reader) {
  if (reader != NULL) {
    pm_pass_free(reader->pass);
    free(reader);
  }
}

static size_t next_limit(const paimon_sorted_reader *r) {
  const int64_t expected = r->request.expected_rows;
  if (r->limit == 0 && (expected < 0 || expected > MOST_IN_FIRST_ROUND)) {
    return ALL_ROWS;
  }
  const size_t limit = r->limit == 0 ? (size_t)PM_MAX(expected, (int64_t)1)
                                     : PM_MAX(r->limit * GROWTH, (size_t)FEWEST_IN_LATER_ROUND);
  const bool is_too_many = r->limit > 0 && limit > MOST_IN_LATER_ROUND;
  return is_too_many || (int64_t)limit > r->stored_rows / 4 ? ALL_ROWS : limit;
}

static paimon_status sort_all(paimon_sorted_reader *r, const size_t *wanted, size_t count,
                              paimon_error *err) {
  bool fits = false;
  /* Where a reader has one batch to give, sorting it takes less setting up. */
  if (r->stored_rows > PM_FRAME_ROWS) {
    PM_TRY(pm_pass_new(&r->pass, &r->request, wanted, count, err));
    PM_TRY(pm_pass_distribute(&fits, r->pass, false, err));
  }
  if (fits) {
    return PAIMON_OK;
  }
  pm_pass_free(r->pass);
  PM_TRY(pm_pass_new(&r->pass, &r->request, wanted, count, err));
  return pm_pass_sort(r->pass, r->request.scan, -1, NULL, err);
}

static paimon_status start_round(paimon_sorted_reader *r, paimon_error *err) {
  const paimon_read_builder *builder = r->request.builder;
  const size_t *wanted = projection_of(builder)->columns;
  const size_t count = projection_of(builder)->type->field_count;
  const int64_t returned = paimon_read_builder_counter(builder, PAIMON_ROWS_RETURNED);
  r->limit = next_limit(r);
  r->passed = 0;
  const paimon_status status =
      r->limit == ALL_ROWS
          ? sort_all(r, wanted, count, err)
          : pm_top_rows(&r->pass, &r->request, wanted, count, r->limit, r->stored_rows, err);
  /* The passes' readers have counted rows that were not returned to the caller. */
  pm_count(&builder->tally->counters, PAIMON_ROWS_RETURNED,
           returned - paimon_read_builder_counter(builder, PAIMON_ROWS_RETURNED));
  return status;
}

/* Takes the round's next batch, and gives those of its rows that are new, or NULL. */
static paimon_status take_batch(paimon_vector **out, paimon_sorted_reader *r, paimon_error *err) {
  paimon_vector *batch;
  PM_TRY(pm_pass_next(&batch, r->pass, err));
  if (batch == NULL) {
    pm_pass_free(r->pass);
    r->pass = NULL;
    return PAIMON_OK;
  }
  r->passed += batch->length;
  paimon_status status = PAIMON_OK;
  if (r->passed > r->given) {
    const size_t count = r->passed - r->given;
    status = pm_vector_slice(out, batch, batch->length - count, count, err);
    r->given = r->passed;
    pm_count(&r->request.builder->tally->counters, PAIMON_ROWS_RETURNED, (int64_t)count);
  }
  pm_release(batch);
  return status;
}

static paimon_status next_batch(paimon_vector **out, paimon_sorted_reader *r, paimon_error *err) {
  while (*out == NULL && (r->pass != NULL || r->passed == r->limit)) {
    PM_TRY(pm_interrupt_check(&r->request.builder->interrupt, err));
    PM_TRY(r->pass == NULL ? start_round(r, err) : take_batch(out, r, err));
  }
  return PAIMON_OK;
}

paimon_status paimon_sorted_reader_next(paimon_vector **out, paimon_sorted_reader *reader,
                                        paimon_error *err) {
  *out = NULL;
  if (reader->failure.status == PAIMON_OK) {
    if (next_batch(out, reader, err) == PAIMON_OK) {
      return PAIMON_OK;
    }
    reader->failure = *err;
  }
  *err = reader->failure;
  return err->status;
}

paimon_status paimon_sort_sample_keys(size_t *rows_per_key, const paimon_sort_request *request,
                                      paimon_error *err) {
  pm_pass *pass;
  PM_TRY(check_request(request, err));
  PM_TRY(pm_pass_new(&pass, request, NULL, 0, err));
  paimon_read_builder_set_filter(pm_pass_builder(pass), NULL);
  bool fits;
  const paimon_status status = pm_pass_distribute(&fits, pass, true, err);
  *rows_per_key = status == PAIMON_OK && fits ? pm_pass_rows_per_key(pass) : 0;
  pm_pass_free(pass);
  return status;
}
