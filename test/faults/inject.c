#include "test/faults/inject.h"

#include <dirent.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <pthread.h>
#include <search.h>
#include <sqlite3.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static atomic_bool armed;
static sqlite3 *armed_db;
static fault armed_kind;
static long armed_victim;
static atomic_long operations;
static void *stack[16];
static int stack_depth;

void inject_arm(sqlite3 *db, fault kind, long victim) {
  armed_db = db;
  armed_kind = kind;
  armed_victim = victim;
  operations = 0;
  armed = true;
}

long inject_disarm(void) {
  armed = false;
  return operations;
}

void inject_print_victim(void) {
  backtrace_symbols_fd(stack, stack_depth, STDERR_FILENO);
}

static bool fails(bool is_file) {
  if (!armed || is_file != (armed_kind == FAULT_FILE)) {
    return false;
  }
  const long number = ++operations;
  if (number == armed_victim) {
    stack_depth = backtrace(stack, sizeof stack / sizeof *stack);
  }
  const bool stays = armed_kind == FAULT_MEMORY_FOR_GOOD && armed_victim > 0;
  if (stays ? number < armed_victim : number != armed_victim) {
    return false;
  }
  if (armed_kind == FAULT_INTERRUPT) {
    sqlite3_interrupt(armed_db);
    return false;
  }
  errno = is_file ? EIO : ENOMEM;
  return true;
}

/* faults.mk reads the names from the lines that start so. */
#define WRAP(name) __typeof__(name) __wrap_##name, __real_##name

/* ---- Our memory. We also free what the C library has allocated, so counting is not enough. ----
 */

WRAP(malloc);
WRAP(calloc);
WRAP(realloc);
WRAP(strdup);
WRAP(free);
WRAP(pthread_create);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *blocks;
static long block_count;

static int by_address(const void *a, const void *b) {
  return (a > b) - (a < b);
}

static void *remember(void *block) {
  pthread_mutex_lock(&lock);
  block_count += block != NULL && tsearch(block, &blocks, by_address) != NULL;
  pthread_mutex_unlock(&lock);
  return block;
}

static void forget(void *block) {
  pthread_mutex_lock(&lock);
  block_count -= tdelete(block, &blocks, by_address) != NULL;
  pthread_mutex_unlock(&lock);
}

void *__wrap_malloc(size_t size) {
  return fails(false) ? NULL : remember(__real_malloc(size));
}

void *__wrap_calloc(size_t count, size_t size) {
  return fails(false) ? NULL : remember(__real_calloc(count, size));
}

void *__wrap_realloc(void *block, size_t size) {
  if (fails(false)) {
    return NULL;
  }
  forget(block);
  return remember(__real_realloc(block, size));
}

char *__wrap_strdup(const char *text) {
  return fails(false) ? NULL : remember(__real_strdup(text));
}

void __wrap_free(void *block) {
  forget(block);
  __real_free(block);
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument) {
  return fails(false) ? EAGAIN : __real_pthread_create(thread, attributes, run, argument);
}

/* ---- SQLite's memory ---- */

static sqlite3_mem_methods host;

static void *host_malloc(int size) {
  return fails(false) ? NULL : host.xMalloc(size);
}

static void *host_realloc(void *block, int size) {
  return fails(false) ? NULL : host.xRealloc(block, size);
}

void inject_install(void) {
  sqlite3_config(SQLITE_CONFIG_GETMALLOC, &host);
  sqlite3_mem_methods failing = host;
  failing.xMalloc = host_malloc;
  failing.xRealloc = host_realloc;
  sqlite3_config(SQLITE_CONFIG_MALLOC, &failing);
  backtrace(stack, 1); /* Its first call loads a library. */
}

long inject_live_blocks(void) {
  sqlite3_int64 now;
  sqlite3_int64 most;
  sqlite3_status64(SQLITE_STATUS_MALLOC_COUNT, &now, &most, 0);
  return block_count + now;
}

/* ---- Files ---- */

#define FAILING(name, failure, parameters, arguments)         \
  WRAP(name);                                                 \
  __typeof__(failure) __wrap_##name parameters {              \
    return fails(true) ? (failure) : __real_##name arguments; \
  }

/* NOLINTBEGIN(bugprone-macro-parentheses) */
FAILING(pread, (ssize_t)-1, (int file, void *to, size_t size, off_t at), (file, to, size, at))
FAILING(write, (ssize_t)-1, (int file, const void *from, size_t size), (file, from, size))
FAILING(pwrite, (ssize_t)-1, (int file, const void *from, size_t n, off_t at), (file, from, n, at))
FAILING(stat, -1, (const char *path, struct stat *out), (path, out))
FAILING(lstat, -1, (const char *path, struct stat *out), (path, out))
FAILING(fstat, -1, (int file, struct stat *out), (file, out))
FAILING(fstatat, -1, (int in, const char *path, struct stat *out, int how), (in, path, out, how))
FAILING(opendir, (DIR *)NULL, (const char *path), (path))
FAILING(readdir, (struct dirent *)NULL, (DIR * folder), (folder))
FAILING(mkdir, -1, (const char *path, mode_t mode), (path, mode))
FAILING(link, -1, (const char *from, const char *to), (from, to))
FAILING(rename, -1, (const char *from, const char *to), (from, to))
FAILING(unlink, -1, (const char *path), (path))
/* NOLINTEND(bugprone-macro-parentheses) */

WRAP(open);
WRAP(syscall);
WRAP(fsync);

int __wrap_open(const char *path, int flags, ...) {
  va_list arguments;
  va_start(arguments, flags);
  const mode_t mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
  va_end(arguments);
  return fails(true) ? -1 : __real_open(path, flags, mode);
}

/* The engine makes only one call this way: openat2, for which the C library has no function. */
long __wrap_syscall(long number, ...) {
  va_list arguments;
  va_start(arguments, number);
  const int folder = va_arg(arguments, int);
  const char *path = va_arg(arguments, const char *);
  const void *how = va_arg(arguments, const void *);
  const size_t size = va_arg(arguments, size_t);
  va_end(arguments);
  return fails(true) ? -1 : __real_syscall(number, folder, path, how, size);
}

/* Only a power cut could tell that nothing is synced. */
int __wrap_fsync(int file) {
  (void)file;
  return fails(true) ? -1 : 0;
}
