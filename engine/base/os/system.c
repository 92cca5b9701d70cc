#include "engine/base/os/system.h"

#include <dlfcn.h>
#include <errno.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

/* ---- Time ---- */

static int64_t micros_on(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

int64_t pm_now_millis(void) {
  return micros_on(CLOCK_REALTIME) / 1000;
}

int64_t paimon_os_steady_micros(void) {
  return micros_on(CLOCK_MONOTONIC);
}

int64_t pm_wall_clock_millis(void) {
  const int64_t now = pm_now_millis();
  struct tm local;
  return localtime_r(&(time_t){now / 1000}, &local) == NULL ? now : now + local.tm_gmtoff * 1000;
}

void pm_sleep_micros(int64_t micros) {
  nanosleep(&(struct timespec){micros / 1000000, micros % 1000000 * 1000}, NULL);
}

bool pm_format_utc(char *to, size_t size, const char *format, int64_t millis) {
  struct tm utc;
  return gmtime_r(&(time_t){millis / 1000}, &utc) != NULL && strftime(to, size, format, &utc) > 0;
}

/* ---- The process ---- */

paimon_status paimon_os_random_bytes(void *to, size_t size, paimon_error *err) {
  if (getentropy(to, size) != 0) {
    return pm_fail(err, PAIMON_IO, "cannot get random bytes: %s", pm_describe_errno(errno).text);
  }
  return PAIMON_OK;
}

void pm_random_bits(uint64_t bits[2]) {
  static _Atomic int64_t calls;
  if (getrandom(bits, 2 * sizeof *bits, GRND_NONBLOCK) != 2 * sizeof *bits) {
    const int64_t facts[] = {micros_on(CLOCK_REALTIME), getpid(), calls++, (int64_t)(intptr_t)bits};
    const XXH128_hash_t hash = XXH3_128bits(facts, sizeof facts);
    memcpy(bits, &hash, sizeof hash);
  }
}

const char *pm_environment(const char *name) {
  return secure_getenv(name);
}

bool paimon_os_is_interactive(const char *name) {
  return strcmp(program_invocation_short_name, name) == 0 && isatty(STDERR_FILENO);
}

pm_error_text pm_describe_errno(int number) {
  pm_error_text result = {""};
#ifdef __GLIBC__ /* Its strerror_r returns the text, which need not be in the buffer. */
  char buffer[sizeof result.text];
  (void)snprintf(result.text, sizeof result.text, "%s", strerror_r(number, buffer, sizeof buffer));
#else
  (void)strerror_r(number, result.text, sizeof result.text);
#endif
  return result;
}

void pm_advise_huge_pages(void *memory, size_t size) {
  enum { HUGE_PAGE = 2 << 20 };
  const size_t skipped = -(uintptr_t)memory % HUGE_PAGE;
  if (size >= skipped + HUGE_PAGE) {
    (void)madvise((char *)memory + skipped, (size - skipped) / HUGE_PAGE * HUGE_PAGE,
                  MADV_HUGEPAGE);
  }
}

/* ---- Libraries ---- */

static const char *const library_names[][3] = {
    [PM_LIBRARY_CURL] = {"libcurl.so.4", "libcurl-gnutls.so.4"},
    [PM_LIBRARY_SNAPPY] = {"libsnappy.so.1"},
    [PM_LIBRARY_BZIP2] = {"libbz2.so.1.0", "libbz2.so.1"},
    [PM_LIBRARY_XZ] = {"liblzma.so.5"},
};

const char *pm_library_name(pm_library library) {
  return library_names[library][0];
}

void *pm_library_load(pm_library library) {
  void *loaded = NULL;
  for (const char *const *name = library_names[library]; loaded == NULL && *name != NULL; name++) {
    loaded = dlopen(*name, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  }
  return loaded;
}

void *pm_library_function(void *loaded, const char *name) {
  return dlsym(loaded, name);
}

/* ---- Processors ---- */

size_t pm_cpu_count(void) {
  cpu_set_t usable;
  return sched_getaffinity(0, sizeof usable, &usable) == 0 ? (size_t)CPU_COUNT(&usable) : 1;
}

bool pm_cpu_has(pm_cpu_feature feature) {
#ifdef __x86_64__
  switch (feature) {
    case PM_CPU_AVX2:
      return __builtin_cpu_supports("avx2");
    case PM_CPU_POPCNT:
      return __builtin_cpu_supports("popcnt");
    case PM_CPU_PCLMUL:
      return __builtin_cpu_supports("pclmul");
  }
#endif
  (void)feature;
  return false;
}

/* ---- Functions beyond standard C ---- */

void pm_qsort_r(void *items, size_t count, size_t size,
                int (*compare)(const void *a, const void *b, void *context), void *context) {
  qsort_r(items, count, size, compare, context);
}

void *pm_memmem(const void *bytes, size_t size, const void *wanted, size_t wanted_size) {
  return memmem(bytes, size, wanted, wanted_size);
}

void *pm_memrchr(const void *bytes, int wanted, size_t size) {
  return memrchr(bytes, wanted, size);
}

const char *pm_strcasestr(const char *text, const char *wanted) {
  return strcasestr(text, wanted);
}
