/* What the read builder's switches do, seen in counters and in the reads of a file system that says
 * it is remote. Work that other threads do is awaited, never timed. */
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <unistd.h>

#include "engine/read/reader.h"
#include "paimonlite/paimon.h"

#include <cmocka.h>

#include "test/unit/writing.h"

enum { COLUMNS = 4, FILES = 3, FILE_ROWS = 200000, ROWS = FILES * FILE_ROWS, BATCH = 4096 };
enum { KB = 1 << 10, MB = 1 << 20, FILE_BYTES = FILE_ROWS * (COLUMNS - 1) * 8 };

#define EVENTUALLY(condition)                       \
  for (int waits = 0; !(condition); usleep(1000)) { \
    assert_true(++waits < 120000);                  \
  }

/* ---- far://, which serves local files and counts the reads of data files ---- */

static struct {
  _Atomic int64_t opened, requests, bytes, largest, elsewhere;
  _Atomic int64_t fail_from; /* If not 0, requests fail from this one on. */
} seen;
static pthread_t main_thread;

static const char *local(const char *url) {
  return url + strlen("far://");
}

static paimon_status far_open(void **file, paimon_path_info *info, void *self, const char *url,
                              paimon_error *error) {
  (void)self;
  pm_file *opened;
  PM_TRY(pm_local_fs.open(&opened, &pm_local_fs, local(url), error));
  seen.opened += strstr(url, "/data-") != NULL;
  info->size = opened->size;
  info->version = opened->identity[0];
  *file = opened;
  return PAIMON_OK;
}

static paimon_status far_read(void *file, void *to, uint64_t offset, size_t size,
                              paimon_error *error) {
  if (strstr(((pm_file *)file)->path, "/data-") != NULL) {
    if (++seen.requests >= seen.fail_from && seen.fail_from > 0) {
      return pm_fail(error, PAIMON_IO, "the line is down");
    }
    seen.bytes += (int64_t)size;
    seen.elsewhere += !pthread_equal(pthread_self(), main_thread);
    int64_t largest = seen.largest;
    while (largest < (int64_t)size &&
           !atomic_compare_exchange_weak(&seen.largest, &largest, (int64_t)size)) {
    }
  }
  return pm_file_read(file, to, offset, size, error);
}

static void far_close(void *file) {
  pm_release(file);
}

static paimon_status far_stat(paimon_path_info *info, void *self, const char *url,
                              paimon_error *error) {
  (void)self;
  pm_path_info found;
  PM_TRY(pm_local_fs.stat(&found, &pm_local_fs, local(url), error));
  info->kind = (paimon_path_kind)found.kind;
  return PAIMON_OK;
}

static paimon_status far_list(paimon_listing *listing, void *self, const char *url,
                              paimon_error *error) {
  (void)self;
  pm_listing found;
  PM_TRY(pm_local_fs.list(&found, &pm_local_fs, &arena, local(url), error));
  for (size_t i = 0; i < found.count; i++) {
    PM_TRY(
        paimon_listing_add(listing, found.entries[i].name, found.entries[i].is_directory, error));
  }
  return PAIMON_OK;
}

/* ---- Tables ---- */

/* Column 0 counts the rows; the others do not compress. */
static int64_t value_at(int64_t row, size_t column) {
  uint64_t mixed = ((uint64_t)row * COLUMNS + column) * UINT64_C(0x9E3779B97F4A7C15);
  mixed = (mixed ^ mixed >> 31) * UINT64_C(0xBF58476D1CE4E5B9);
  return column == 0 ? row : (int64_t)(mixed ^ mixed >> 29);
}

static void add_file(int64_t first) {
  const job j = begin();
  paimon_vector *batch;
  OK(pm_batch_new(&batch, COLUMNS, FILE_ROWS, &err));
  for (size_t c = 0; c < COLUMNS; c++) {
    OK(pm_vector_of_type(&batch->children[c], &pm_type_bigint, FILE_ROWS, &err));
    batch->children[c]->length = FILE_ROWS;
    for (int64_t i = 0; i < FILE_ROWS; i++) {
      PM_VALUES(batch->children[c], int64_t)[i] = value_at(first + i, c);
    }
  }
  OK(paimon_write_batch(j.write, batch, NULL, PAIMON_ANY_BUCKET, &err));
  pm_release(batch);
  OK(finish(j));
}

static const char *make_table(const char *format, int64_t files) {
  create("id BIGINT, a BIGINT, b BIGINT, c BIGINT",
         pm_arena_format(&arena, "write-only=true,file.format=%s", format));
  for (int64_t i = 0; i < files; i++) {
    add_file(i * FILE_ROWS);
  }
  return location;
}

static const char *parquet;
static const char *far_parquet;
static int64_t idle_threads;

static int64_t thread_count(void) {
  pm_listing tasks;
  pm_arena names = {0};
  OK(pm_local_fs.list(&tasks, &pm_local_fs, &names, "/proc/self/task", &err));
  pm_arena_release(&names);
  return (int64_t)tasks.count;
}

static int set_up(void **state) {
  const int failed = set_up_writing(state);
  main_thread = pthread_self();
  idle_threads = thread_count();
  parquet = make_table("parquet", FILES);
  far_parquet = pm_arena_format(&arena, "far://%s", parquet);
  return failed;
}

/* ---- Reads ---- */

typedef struct reading {
  paimon_table *table;
  paimon_read_builder *builder;
  paimon_reader *reader;
  const size_t *columns;
  int64_t rows;
} reading;

/* In a context of its own, so with an empty cache. */
static reading start(const char *url, const char *threads) {
  static const size_t all[] = {0, 1, 2, 3};
  static const paimon_fs far = {.struct_size = sizeof far,
                                .flags = PAIMON_FS_REMOTE,
                                .open = far_open,
                                .read = far_read,
                                .close = far_close,
                                .stat = far_stat,
                                .list = far_list};
  reading r = {.columns = all};
  paimon_context *own;
  memset(&seen, 0, sizeof seen);
  OK(paimon_context_new(&own, &err));
  OK(paimon_context_set(own, "threads", threads, &err));
  OK(paimon_context_add_fs(own, "far", &far, &err));
  OK(paimon_table_open(&r.table, own, url, NULL, 0, &err));
  OK(paimon_read_builder_new(&r.builder, r.table, &err));
  paimon_context_free(own);
  return r;
}

static reading start_with(const char *url, paimon_read_switch which, int64_t value) {
  const reading r = start(url, "2");
  OK(paimon_read_builder_set_switch(r.builder, which, value, &err));
  return r;
}

static void keep_only(const reading *r, size_t column, int64_t row) {
  paimon_predicate *filter;
  OK(paimon_predicate_new(&filter, r->table, column, PAIMON_EQUAL,
                          &(paimon_literal){.integer = value_at(row, column)}, 1, &err));
  paimon_read_builder_set_filter(r->builder, filter);
  paimon_predicate_free(filter);
}

/* Takes up to `batches` batches, and checks every value against the id beside it. */
static paimon_status take(reading *r, size_t batches) {
  if (r->reader == NULL) {
    paimon_scan *scan;
    const paimon_split *const *splits;
    OK(paimon_scan_plan(&scan, r->builder, &err));
    const size_t count = paimon_scan_splits(scan, &splits);
    OK(paimon_reader_open(&r->reader, r->builder, splits, count, &err));
    paimon_scan_free(scan);
  }
  for (paimon_vector *batch; batches-- > 0; pm_release(batch)) {
    PM_TRY(paimon_reader_next_batch(&batch, r->reader, &err));
    if (batch == NULL) {
      break;
    }
    bool right = true;
    for (size_t c = 1; c < batch->child_count; c++) {
      for (size_t i = 0; i < batch->length; i++) {
        right &= PM_VALUES(batch->children[c], int64_t)[i] ==
                 value_at(PM_VALUES(batch->children[0], int64_t)[i], r->columns[c]);
      }
    }
    assert_true(right);
    r->rows += (int64_t)batch->length;
  }
  return PAIMON_OK;
}

static int64_t counter(const reading *r, paimon_counter which) {
  return paimon_read_builder_counter(r->builder, which);
}

static void stop(const reading *r) {
  paimon_reader_free(r->reader);
  paimon_read_builder_free(r->builder);
  paimon_table_free(r->table);
  /* A joined thread can stay in /proc for a moment. */
  EVENTUALLY(thread_count() == idle_threads);
}

/* Reads to the end, and returns the number of requests. */
static int64_t read_through(reading r, int64_t rows) {
  OK(take(&r, SIZE_MAX));
  assert_int_equal(r.rows, rows);
  stop(&r);
  return seen.requests;
}

/* ---- Tests ---- */

static void read_ahead_makes_few_requests_and_fetches_nothing_twice(void **state) {
  (void)state;
  const int64_t plain = read_through(start_with(far_parquet, PAIMON_READ_AHEAD, 0), ROWS);
  const int64_t needed = seen.bytes;
  const int64_t ahead = read_through(start_with(far_parquet, PAIMON_READ_AHEAD, 1), ROWS);
  assert_in_range(ahead, FILES, plain / 2);
  assert_in_range(seen.bytes, needed, needed + needed / 20);
  assert_true(seen.elsewhere > 0);
}

static void every_format_announces_what_it_reads(void **state) {
  (void)state;
  static const char *const formats[] = {"orc", "avro", "mosaic"};
  for (size_t i = 0; i < PM_COUNT(formats); i++) {
    const char *url = pm_arena_format(&arena, "far://%s", make_table(formats[i], 1));
    assert_in_range(read_through(start(url, "2"), FILE_ROWS), 1, 20);
    assert_in_range(seen.bytes, FILE_BYTES, FILE_BYTES + FILE_BYTES / 3);
    assert_true(seen.largest > 256 * KB);
  }
}

static void a_lookup_fetches_only_its_pages(void **state) {
  (void)state;
  const char *urls[] = {far_parquet, pm_arena_format(&arena, "far://%s", make_table("orc", 1))};
  for (size_t i = 0; i < PM_COUNT(urls); i++) {
    const reading r = start(urls[i], "2");
    keep_only(&r, 0, FILE_ROWS / 2 + 5);
    assert_in_range(read_through(r, 1), 2, 3 + COLUMNS);
    assert_in_range(seen.bytes, 1, FILE_BYTES / 3);
  }
}

static void the_range_size_bounds_a_request(void **state) {
  (void)state;
  read_through(start_with(far_parquet, PAIMON_READ_AHEAD_RANGE_SIZE, 100 * KB), ROWS);
  assert_int_equal(seen.largest, 100 * KB);
  read_through(start(far_parquet, "2"), ROWS);
  assert_true(seen.largest > 300 * KB);
}

static void the_hole_size_trades_bytes_for_requests(void **state) {
  (void)state;
  static const size_t apart[] = {0, 3};
  int64_t requests[2];
  int64_t bytes[2];
  for (size_t wide = 0; wide < 2; wide++) {
    reading r = start(far_parquet, "0");
    OK(paimon_read_builder_set_switch(r.builder, PAIMON_READ_AHEAD_HOLE_SIZE, wide ? 16 * MB : 1,
                                      &err));
    OK(paimon_read_builder_set_switch(r.builder, PAIMON_READ_AHEAD_RANGE_SIZE, 16 * MB, &err));
    OK(paimon_read_builder_set_projection(r.builder, r.columns = apart, 2, &err));
    requests[wide] = read_through(r, ROWS);
    bytes[wide] = seen.bytes;
  }
  assert_true(requests[1] < requests[0]);
  assert_true(bytes[0] < FILES * FILE_BYTES / 2 && bytes[1] > FILES * FILE_BYTES * 9 / 10);
}

static void the_buffer_size_bounds_what_is_fetched_ahead(void **state) {
  (void)state;
  /* The buffer, and for each of three threads the pages that it is about to read. */
  const int64_t allowed = MB + 3 * (3 * MB / 4);
  reading r = start_with(far_parquet, PAIMON_PREFETCH, 0);
  OK(take(&r, 20));
  EVENTUALLY(seen.bytes > counter(&r, PAIMON_BYTES_READ) + allowed);
  stop(&r);
  r = start_with(far_parquet, PAIMON_PREFETCH, 0);
  OK(paimon_read_builder_set_switch(r.builder, PAIMON_READ_AHEAD_BUFFER_SIZE, MB, &err));
  while (r.rows < ROWS) {
    OK(take(&r, 1));
    const int64_t fetched = seen.bytes; /* First, since workers advance both. */
    assert_in_range(fetched, 0, counter(&r, PAIMON_BYTES_READ) + allowed);
  }
  stop(&r);
}

static void warm_up_takes_the_next_file_as_far_as_asked(void **state) {
  (void)state;
  reading r = start_with(far_parquet, PAIMON_WARM_UP, PAIMON_WARM_UP_NONE);
  OK(take(&r, FILE_ROWS / BATCH));
  assert_int_equal(seen.opened, 1);
  stop(&r);

  r = start_with(far_parquet, PAIMON_WARM_UP, PAIMON_WARM_UP_RAW);
  OK(take(&r, 1));
  EVENTUALLY(seen.opened == FILES && seen.bytes > FILES * 512 * KB);
  OK(take(&r, FILE_ROWS / BATCH - 1));
  assert_in_range(counter(&r, PAIMON_ROWS_READ), r.rows, FILE_ROWS);
  stop(&r);

  r = start_with(far_parquet, PAIMON_WARM_UP, PAIMON_WARM_UP_DECODED);
  OK(take(&r, 1));
  EVENTUALLY(counter(&r, PAIMON_ROWS_READ) >= FILES * BATCH);
  stop(&r);
}

static void prefetch_decodes_ahead_as_far_as_asked(void **state) {
  (void)state;
  reading r = start_with(parquet, PAIMON_PREFETCH, 0);
  OK(take(&r, 20));
  assert_int_equal(thread_count(), idle_threads);
  assert_int_equal(counter(&r, PAIMON_ROWS_READ), r.rows);
  stop(&r);

  r = start_with(parquet, PAIMON_PREFETCH_THREADS, 5);
  OK(take(&r, 20));
  assert_int_equal(thread_count(), idle_threads + 5);
  EVENTUALLY(counter(&r, PAIMON_ROWS_READ) > r.rows + 8 * BATCH);
  stop(&r);

  r = start_with(parquet, PAIMON_PREFETCH_BATCHES, 3);
  OK(take(&r, 20));
  EVENTUALLY(counter(&r, PAIMON_ROWS_READ) > r.rows);
  while (r.rows < ROWS) {
    OK(take(&r, 1));
    /* One more is the batch that the caller would wait for next. */
    assert_true(counter(&r, PAIMON_ROWS_READ) <= r.rows + (3 + 1) * BATCH);
  }
  stop(&r);
}

static void late_materialization_spares_the_other_columns(void **state) {
  (void)state;
  int64_t decoded[2];
  int64_t fetched[2];
  for (int64_t late = 0; late < 2; late++) {
    reading r = start_with(far_parquet, PAIMON_LATE_MATERIALIZATION, late);
    keep_only(&r, 2, 12345);
    OK(take(&r, SIZE_MAX));
    assert_int_equal(r.rows, 1);
    decoded[late] = counter(&r, PAIMON_BYTES_READ);
    stop(&r);
    fetched[late] = seen.bytes;
  }
  assert_true(decoded[1] < decoded[0] / 2 && fetched[1] < fetched[0] / 2);
}

static void without_threads_requests_are_still_merged(void **state) {
  (void)state;
  assert_in_range(read_through(start(far_parquet, "0"), ROWS), FILES, 10 * FILES);
  assert_int_equal(seen.elsewhere, 0);
}

static void a_failed_request_fails_the_read_that_needs_it(void **state) {
  (void)state;
  for (int64_t request = 1; request <= 2 * FILES; request++) {
    reading r = start(far_parquet, "2");
    seen.fail_from = request;
    FAILS(take(&r, SIZE_MAX), PAIMON_IO, "the line is down");
    stop(&r);
  }
}

/* Adds to `*right_rows` the rows whose last value belongs to their id. */
static paimon_status count_right_rows(void *right_rows, const paimon_vector *batch, size_t slot,
                                      uint64_t position, paimon_error *error) {
  (void)slot, (void)position, (void)error;
  int64_t count = 0;
  for (size_t row = 0; row < batch->length; row++) {
    const int64_t id = PM_VALUES(batch->children[0], int64_t)[row];
    count += PM_VALUES(batch->children[COLUMNS - 1], int64_t)[row] == value_at(id, COLUMNS - 1);
  }
  *(_Atomic int64_t *)right_rows += count;
  return PAIMON_OK;
}

static void a_remote_table_is_drained_until_a_request_fails(void **state) {
  (void)state;
  for (int64_t request = 0; request <= 2 * FILES; request++) {
    reading r = start(far_parquet, "2");
    _Atomic int64_t rows = 0;
    const pm_batch_sink sink = {count_right_rows, &rows, 3};
    seen.fail_from = request;
    OK(take(&r, 0));
    if (request == 0) {
      OK(pm_reader_drain(r.reader, &sink, &err));
      assert_int_equal(rows, ROWS);
    } else {
      FAILS(pm_reader_drain(r.reader, &sink, &err), PAIMON_IO, "the line is down");
    }
    stop(&r);
  }
}

static void a_read_shares_the_memory_budget(void **state) {
  (void)state;
  const char *const urls[] = {parquet, far_parquet};
  for (size_t i = 0; i < PM_COUNT(urls); i++) {
    reading r = start(urls[i], "2");
    paimon_reservation other = paimon_reservation_of(r.table->store->context->budget);
    const size_t all = paimon_budget_limit(other.budget);
    OK(take(&r, 30));
    EVENTUALLY(paimon_reservation_room(&other) < all);
    paimon_reservation_resize(&other, all, all);
    read_through(r, ROWS);
    assert_int_equal(paimon_reservation_room(&other), all);
    paimon_reservation_release(&other);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(read_ahead_makes_few_requests_and_fetches_nothing_twice),
      cmocka_unit_test(every_format_announces_what_it_reads),
      cmocka_unit_test(a_lookup_fetches_only_its_pages),
      cmocka_unit_test(the_range_size_bounds_a_request),
      cmocka_unit_test(the_hole_size_trades_bytes_for_requests),
      cmocka_unit_test(the_buffer_size_bounds_what_is_fetched_ahead),
      cmocka_unit_test(warm_up_takes_the_next_file_as_far_as_asked),
      cmocka_unit_test(prefetch_decodes_ahead_as_far_as_asked),
      cmocka_unit_test(late_materialization_spares_the_other_columns),
      cmocka_unit_test(a_remote_table_is_drained_until_a_request_fails),
      cmocka_unit_test(a_read_shares_the_memory_budget),
      cmocka_unit_test(without_threads_requests_are_still_merged),
      cmocka_unit_test(a_failed_request_fails_the_read_that_needs_it),
  };
  return cmocka_run_group_tests(tests, set_up, tear_down_writing);
}
