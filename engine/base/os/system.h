/* What the operating system and the processor provide besides files and threads: clocks,
 * randomness, the environment, libraries, and functions that not every C library has. */
#pragma once

#include "engine/base/status.h"
#include "paimonlite/sys/os.h"

/* ---- Time ---- */

/* Milliseconds since 1970, in UTC. */
int64_t pm_now_millis(void);
/* Local time in milliseconds since 1970, like Java's LocalDateTime.now(). It is the creation time
 * that data files and tags record. */
int64_t pm_wall_clock_millis(void);
/* Milliseconds since an arbitrary start, on a clock that never jumps. */
static inline int64_t pm_steady_millis(void) {
  return paimon_os_steady_micros() / 1000;
}
/* A signal may end the sleep early. */
void pm_sleep_micros(int64_t micros);
/* Prints the UTC time `millis` with strftime's `format`. Returns false if it does not fit. */
bool pm_format_utc(char *to, size_t size, const char *format, int64_t millis);

/* ---- The process ---- */

/* 128 random bits. It never fails or waits: if the system has none to give, the bits are a hash of
 * the time and the process id, which is still unique but no longer secret. */
void pm_random_bits(uint64_t bits[2]);
/* The value of an environment variable. NULL if it is not set, or if the process has more
 * privileges than the user who chose its environment. */
const char *pm_environment(const char *name);
/* The system's description of an errno value. */
typedef struct pm_error_text {
  char text[128];
} pm_error_text;
pm_error_text pm_describe_errno(int number);
/* Asks the system to back as much of `memory` as it can with huge pages. */
void pm_advise_huge_pages(void *memory, size_t size);

/* ---- Libraries that are loaded on first use ---- */

typedef enum pm_library {
  PM_LIBRARY_CURL,
  PM_LIBRARY_SNAPPY,
  PM_LIBRARY_BZIP2,
  PM_LIBRARY_XZ
} pm_library;

/* Loads the library for the rest of the process's life. Returns NULL if it is not installed. */
void *pm_library_load(pm_library library);
/* The library's usual file name, for messages. */
const char *pm_library_name(pm_library library);
/* The address of a function in a loaded library, or NULL. */
void *pm_library_function(void *loaded, const char *name);

/* ---- Processors ---- */

/* How many processors this process may run on; at least 1. */
size_t pm_cpu_count(void);

typedef enum pm_cpu_feature { PM_CPU_AVX2, PM_CPU_POPCNT, PM_CPU_PCLMUL } pm_cpu_feature;
bool pm_cpu_has(pm_cpu_feature feature);

/* Compiles a static function twice, for `target` and for any processor, and the loader picks one.
 * The picking code would run before a sanitizer is ready, so sanitized builds compile it once. */
#if defined(__x86_64__) && defined(__GLIBC__) && __GNUC__ >= 12 && \
    !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#define PM_ALSO_COMPILE_FOR(target) __attribute__((target_clones(target, "default")))
#else
#define PM_ALSO_COMPILE_FOR(target)
#endif

/* ---- Functions beyond standard C. Each is like the GNU function of the same name. ---- */

void pm_qsort_r(void *items, size_t count, size_t size,
                int (*compare)(const void *a, const void *b, void *context), void *context);
void *pm_memmem(const void *bytes, size_t size, const void *wanted, size_t wanted_size);
void *pm_memrchr(const void *bytes, int wanted, size_t size);
const char *pm_strcasestr(const char *text, const char *wanted);
