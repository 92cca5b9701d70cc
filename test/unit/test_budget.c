/* The memory budget that the users of one context share. */
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>

#include "engine/meta/context.h"
#include "engine/write/index/file_index.h"

#include <cmocka.h>

#include "test/unit/values.h"

static void users_share_the_limit_and_each_gets_its_least(void **state) {
  (void)state;
  paimon_context *context;
  OK(paimon_context_new(&context, &err));
  OK(paimon_context_set(context, "memory", "1000", &err));
  paimon_reservation a = paimon_reservation_of(paimon_context_budget(context));
  paimon_reservation b = paimon_reservation_of(paimon_context_budget(context));
  assert_int_equal(paimon_reservation_resize(&a, 0, 700), 700);
  assert_int_equal(paimon_reservation_room(&b), 300);
  assert_int_equal(paimon_reservation_resize(&b, 0, SIZE_MAX), 300);
  assert_int_equal(paimon_reservation_resize(&b, 400, 500), 400);
  assert_int_equal(paimon_reservation_resize(&a, 0, 700), 600);
  assert_int_equal(paimon_reservation_resize(&b, 400, 10), 10);
  OK(paimon_context_set(context, "memory", "5", &err));
  paimon_context_free(context);
  assert_int_equal(paimon_reservation_resize(&a, 0, 700), 0);
  paimon_reservation_release(&b);
  paimon_reservation_release(&b);
  assert_int_equal(paimon_reservation_resize(&a, 0, 700), 5);
  paimon_reservation_release(&a);
}

enum { LIMIT = 1000, THREADS = 4 };

static atomic_size_t in_use;
static atomic_bool exceeded;

static void *reserve_repeatedly(void *budget) {
  for (size_t i = 0; i < 20000; i++) {
    paimon_reservation mine = paimon_reservation_of(budget);
    const size_t granted = paimon_reservation_resize(&mine, 0, i % LIMIT);
    if (atomic_fetch_add(&in_use, granted) + granted > LIMIT) {
      exceeded = true;
    }
    in_use -= granted;
    paimon_reservation_release(&mine);
  }
  return NULL;
}

static void threads_stay_within_the_limit(void **state) {
  (void)state;
  paimon_budget *budget;
  pthread_t threads[THREADS];
  OK(pm_budget_new(&budget, LIMIT, &err));
  for (size_t i = 0; i < THREADS; i++) {
    assert_int_equal(pthread_create(&threads[i], NULL, reserve_repeatedly, budget), 0);
  }
  for (size_t i = 0; i < THREADS; i++) {
    pthread_join(threads[i], NULL);
  }
  assert_false(exceeded);
  paimon_reservation all = paimon_reservation_of(budget);
  assert_int_equal(paimon_reservation_resize(&all, 0, SIZE_MAX), LIMIT);
  paimon_reservation_release(&all);
  pm_release(budget);
}

static void a_file_index_is_charged_in_full_until_its_file_ends(void **state) {
  (void)state;
  paimon_budget *budget;
  OK(pm_budget_new(&budget, LIMIT, &err));
  paimon_reservation other = paimon_reservation_of(budget);
  const paimon_type *row = type_of("ROW<v INT>");
  paimon_vector *batch = vector_of(row, "[{\"v\":1}, {\"v\":2}, {\"v\":3}]");
  paimon_option option = {"file-index.bitmap.columns", "v,absent"};
  const pm_options options = {&option, 1};
  pm_file_indexer indexer;
  FAILS(pm_file_indexer_init(&indexer, &arena, row, &options, budget, &err), PAIMON_INVALID,
        "absent");
  assert_true(indexer.indexes.data == NULL && indexer.memory.budget == NULL);

  option.value = "v";
  OK(pm_file_indexer_init(&indexer, &arena, row, &options, budget, &err));
  paimon_reservation_resize(&other, 0, LIMIT);
  OK(pm_file_indexer_add(&indexer, batch, &err));
  assert_in_range(paimon_reservation_room(&other), 1, LIMIT - 1);
  pm_buffer index = {0};
  OK(pm_file_indexer_write(&index, &indexer, &err));
  assert_true(index.size > 0);
  pm_file_indexer_clear(&indexer);
  assert_int_equal(paimon_reservation_room(&other), LIMIT);

  pm_buffer_release(&index);
  pm_file_indexer_release(&indexer);
  paimon_reservation_release(&other);
  pm_release(batch);
  pm_release(budget);
  pm_arena_release(&arena);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(users_share_the_limit_and_each_gets_its_least),
      cmocka_unit_test(threads_stay_within_the_limit),
      cmocka_unit_test(a_file_index_is_charged_in_full_until_its_file_ends)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
