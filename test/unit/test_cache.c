#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/io/cache/cache.h"

#include <cmocka.h>

/* So large that the cache's own memory for an entry hardly counts. */
#define UNIT ((size_t)1 << 20)

typedef struct item {
  pm_object object;
  uint64_t number;
} item;

static paimon_error err;
static atomic_int alive;
static atomic_int mixed_up;

static void item_clear(void *self) {
  (void)self;
  alive--;
}

static pm_cache *cache_of(size_t units) {
  pm_cache *cache;
  assert_int_equal(pm_cache_new(&cache, units * UNIT + UNIT / 2, &err), PAIMON_OK);
  return cache;
}

static void put(pm_cache *cache, uint64_t number, size_t units) {
  item *made = pm_object_new(sizeof *made, item_clear);
  made->number = number;
  alive++;
  pm_cache_put(cache, (pm_cache_key){.place = number}, made, units * UNIT);
  pm_release(made);
}

static bool has(pm_cache *cache, uint64_t number) {
  item *found = pm_cache_get(cache, (pm_cache_key){.place = number});
  const bool present = found != NULL;
  mixed_up += present && found->number != number;
  pm_release(found);
  return present;
}

static void the_least_recently_used_goes_first(void **state) {
  (void)state;
  pm_cache *cache = cache_of(3);
  for (uint64_t number = 0; number < 3; number++) {
    put(cache, number, 1);
  }
  assert_true(has(cache, 0));
  put(cache, 3, 1);
  put(cache, 3, 1);
  put(cache, 4, 100);
  assert_true(has(cache, 0) && !has(cache, 1) && has(cache, 2) && has(cache, 3) && !has(cache, 4));
  assert_null(pm_cache_get(cache, (pm_cache_key){.place = 3, .variant = 1}));
  assert_int_equal(alive, 3);

  item *held = pm_cache_get(cache, (pm_cache_key){.place = 2});
  pm_cache_set_limit(cache, 0);
  put(cache, 5, 0);
  assert_true(!has(cache, 2) && !has(cache, 5) && held->number == 2 && alive == 1);
  pm_release(held);
  pm_cache_free(cache);
  put(NULL, 6, 1);
  assert_true(!has(NULL, 6) && alive == 0);
}

static void entries_survive_growth(void **state) {
  (void)state;
  pm_cache *cache = cache_of(2000);
  for (uint64_t number = 0; number < 3000; number++) {
    put(cache, number, 1);
  }
  for (uint64_t number = 0; number < 3000; number++) {
    assert_int_equal(has(cache, number), number >= 1000);
  }
  pm_cache_free(cache);
  assert_true(alive == 0 && mixed_up == 0);
}

static void *churn(void *cache) {
  for (uint64_t i = 0; i < 20000; i++) {
    if (!has(cache, i * i % 101)) {
      put(cache, i * i % 101, 1);
    }
  }
  return NULL;
}

static void threads_share_a_cache(void **state) {
  (void)state;
  pm_cache *cache = cache_of(20);
  pthread_t threads[4];
  for (size_t i = 0; i < PM_COUNT(threads); i++) {
    assert_int_equal(pthread_create(&threads[i], NULL, churn, cache), 0);
  }
  for (size_t i = 0; i < PM_COUNT(threads); i++) {
    pthread_join(threads[i], NULL);
  }
  assert_int_equal(alive, 20);
  pm_cache_free(cache);
  assert_true(alive == 0 && mixed_up == 0);
}

static atomic_bool holding;

/* Eviction calls this with the cache locked. */
static void clear_slowly(void *self) {
  (void)self;
  holding = true;
  usleep(100000);
}

static void *evict_all(void *cache) {
  pm_cache_set_limit(cache, 0);
  return NULL;
}

static void a_child_can_use_a_cache_that_was_busy_at_the_fork(void **state) {
  (void)state;
  pm_cache *cache = cache_of(4);
  item *slow = pm_object_new(sizeof *slow, clear_slowly);
  pm_cache_put(cache, (pm_cache_key){.place = 1}, slow, UNIT);
  pm_release(slow);
  pthread_t thread;
  assert_int_equal(pthread_create(&thread, NULL, evict_all, cache), 0);
  while (!holding) {
    usleep(100);
  }
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    _exit(has(cache, 1));
  }
  int status;
  assert_int_equal(waitpid(child, &status, 0), child);
  pthread_join(thread, NULL);
  pm_cache_free(cache);
  assert_int_equal(status, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_least_recently_used_goes_first),
      cmocka_unit_test(entries_survive_growth),
      cmocka_unit_test(threads_share_a_cache),
      cmocka_unit_test(a_child_can_use_a_cache_that_was_busy_at_the_fork),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
