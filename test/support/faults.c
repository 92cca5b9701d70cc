/* Preloaded into a process, makes one of its file operations go wrong. It does nothing until
 * faults_arm is called, and then only to files under the directory that is given there. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* In the order of FAULTS in faults.py. */
enum { KILL, IO_ERROR, LOST_REPLY, FULL_DISK };

static char watched[PATH_MAX];
static int fault;
static long victim;
static atomic_long operations;

void faults_arm(const char *directory, int kind, long operation);
long faults_operations(void);

/* Operations count from 1. */
void faults_arm(const char *directory, int kind, long operation) {
  (void)snprintf(watched, sizeof watched, "%s", directory);
  fault = kind;
  victim = operation;
}

long faults_operations(void) {
  return operations;
}

/* The error that the operation is to report, or 0. A full disk stays full. */
static int error_for(const char *path, bool takes_space) {
  if (watched[0] == 0 || strncmp(path, watched, strlen(watched)) != 0) {
    return 0;
  }
  const long number = ++operations;
  if (fault == FULL_DISK) {
    return number >= victim && takes_space ? ENOSPC : 0;
  }
  if (number == victim && fault == KILL) {
    (void)raise(SIGKILL);
  }
  return number == victim ? EIO : 0;
}

static int error_for_descriptor(int descriptor, bool takes_space) {
  char name[32];
  char path[PATH_MAX] = {0};
  (void)snprintf(name, sizeof name, "/proc/self/fd/%d", descriptor);
  return watched[0] == 0 || readlink(name, path, sizeof path - 1) < 0
             ? 0
             : error_for(path, takes_space);
}

#define REAL(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

/* With a lost reply the operation takes place, and reports an error all the same. */
#define RUN(error_number, call)     \
  const int error = (error_number); \
  if (error == 0) {                 \
    return (call);                  \
  }                                 \
  if (fault == LOST_REPLY) {        \
    (void)(call);                   \
  }                                 \
  errno = error;                    \
  return -1

/* The C library gives these parameters reserved names.
 * NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
int open(const char *path, int flags, ...) {
  va_list arguments;
  va_start(arguments, flags);
  const bool creates = (flags & O_CREAT) != 0;
  const mode_t mode = creates ? va_arg(arguments, mode_t) : 0;
  va_end(arguments);
  RUN(error_for(path, creates), REAL(open)(path, flags, mode));
}

/* Files are opened for reading with openat2, for which the C library has no function. */
long syscall(long number, ...) {
  va_list arguments;
  va_start(arguments, number);
  void *given[6];
  for (size_t i = 0; i < 6; i++) {
    given[i] = va_arg(arguments, void *);
  }
  va_end(arguments);
  RUN(number == SYS_openat2 ? error_for(given[1], false) : 0,
      REAL(syscall)(number, given[0], given[1], given[2], given[3], given[4], given[5]));
}

ssize_t write(int descriptor, const void *bytes, size_t size) {
  RUN(error_for_descriptor(descriptor, true), REAL(write)(descriptor, bytes, size));
}

int fsync(int descriptor) {
  /* Only a power cut could tell that nothing is synced, and the tests are much faster for it. */
  RUN(error_for_descriptor(descriptor, true), 0);
}

int mkdir(const char *path, mode_t mode) {
  RUN(error_for(path, true), REAL(mkdir)(path, mode));
}

int link(const char *from, const char *to) {
  RUN(error_for(to, true), REAL(link)(from, to));
}

int rename(const char *from, const char *to) {
  RUN(error_for(to, false), REAL(rename)(from, to));
}

int unlink(const char *path) {
  RUN(error_for(path, false), REAL(unlink)(path));
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
