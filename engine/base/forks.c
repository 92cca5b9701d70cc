#include "engine/base/forks.h"

#include <pthread.h>

static unsigned depth; /* Changes only while the process has one thread. */

static void descend(void) {
  depth++;
}

static void watch_forks(void) {
  pthread_atfork(NULL, NULL, descend);
}

unsigned pm_fork_depth(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, watch_forks);
  return depth;
}
