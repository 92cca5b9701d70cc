/* Many connections, readers and workers at once, for ThreadSanitizer to watch. */
#include "test/threads/stress.h"

#include <ftw.h>
#include <limits.h>
#include <pthread.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char *const layouts[] = {
    "PRIMARY KEY (id), bucket=8, 'changelog-producer'=input, 'num-sorted-run.compaction-trigger'=3",
    "PRIMARY KEY (id), 'deletion-vectors.enabled'=true, 'file.format'=orc, "
    "'dynamic-bucket.target-row-num'=2000",
    "'file.format'=avro, 'target-file-row-num'=1000, 'write-only'=true",
    "PRIMARY KEY (id), bucket=8, 'file.format'=mosaic",
};

void require(bool holds, const char *what) {
  if (!holds) {
    (void)fprintf(stderr, "failed: %s\n", what);
    _exit(1);
  }
}

typedef struct member {
  pthread_t thread;
  int number;
  void (*run)(int number, void *argument);
  void *argument;
} member;

static void *start(void *self) {
  const member *m = self;
  m->run(m->number, m->argument);
  return NULL;
}

void run_together(void (*run)(int number, void *argument), void *argument) {
  member members[THREADS];
  for (int i = 0; i < THREADS; i++) {
    members[i] = (member){.number = i, .run = run, .argument = argument};
    require(pthread_create(&members[i].thread, NULL, start, &members[i]) == 0, "a thread starts");
  }
  for (int i = 0; i < THREADS; i++) {
    pthread_join(members[i].thread, NULL);
  }
}

static int remove_one(const char *path, const struct stat *about, int kind, struct FTW *place) {
  (void)about, (void)kind, (void)place;
  return remove(path);
}

static void make_folder(char path[PATH_MAX]) {
  const char *parent = getenv("TMPDIR");
  (void)snprintf(path, PATH_MAX, "%s/paimon-threads-XXXXXX", parent != NULL ? parent : "/tmp");
  require(mkdtemp(path) != NULL, "a folder is made");
}

static void remove_folder(const char *path) {
  nftw(path, remove_one, 16, FTW_DEPTH | FTW_PHYS);
}

int main(void) {
  /* The lock around these statistics would order the threads, and so hide races. */
  require(sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0) == SQLITE_OK, "SQLite can be set up");
  (void)setvbuf(stdout, NULL, _IOLBF, 0);
  char path[PATH_MAX];
  make_folder(path);
  stress_summaries(path);
  remove_folder(path);
  for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++) {
    make_folder(path);
    puts(layouts[i]);
    stress_connections(path, layouts[i]);
    stress_readers(path, false);
    stress_readers(path, true);
    remove_folder(path);
  }
  return 0;
}
