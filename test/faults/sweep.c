/* sweep [STRIDE [NAME]]: runs each scenario, or those whose names start so, with a fault at every
 * STRIDE-th allocation and at every file operation in turn. It must then succeed with the right
 * rows, or fail with no effect and succeed when tried again; and closing must free everything.
 * The scenarios of the query engine also meet interrupts. */
#include <dirent.h>
#include <ftw.h>
#include <limits.h>
#include <sqlite3.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xxhash.h>

#include "test/faults/inject.h"
#include "test/faults/scenarios.h"

int sqlite3_paimon_init(sqlite3 *db, char **message, const sqlite3_api_routines *api);

/* A lasting fault starts as a single one does, and adds only that cleaning up gets no memory. */
enum { LASTING_STRIDE = 7, MOST_SECONDS = 120 };

static const char *const fault_names[] = {"allocation", "allocations from", "file operation",
                                          "interrupt at allocation"};

/* What a run with no fault gave. Each run is a process of its own, so this is shared memory. */
static struct expectation {
  uint64_t before;
  uint64_t rows;
  uint64_t after;
  long operations;
  long refusals;
} * expected;

static char folder[256];
static char table[300];
static char original[300];
static sqlite3 *db;
static bool uses_engine; /* Whether the current scenario is one of engine_scenarios. */
static char message[1024];

static void require(bool holds, const char *what) {
  if (!holds) {
    (void)fprintf(stderr, "expected that %s; the last error was: %s\n", what, message);
    inject_print_victim();
    _exit(1);
  }
}

/* ---- Files ---- */

static int remove_one(const char *path, const struct stat *about, int kind, struct FTW *place) {
  (void)about, (void)kind, (void)place;
  return remove(path);
}

static void remove_tree(const char *path) {
  nftw(path, remove_one, 16, FTW_DEPTH | FTW_PHYS);
}

/* No file of a table is ever written to again, so a link is as good as a copy. */
static int restore_one(const char *path, const struct stat *about, int kind, struct FTW *place) {
  char to[PATH_MAX];
  (void)about, (void)place;
  (void)snprintf(to, sizeof to, "%s%s", table, path + strlen(original));
  return kind == FTW_D ? mkdir(to, 0700) : link(path, to);
}

static int open_descriptors(void) {
  DIR *list = opendir("/proc/self/fd");
  int count = 0;
  while (readdir(list) != NULL) {
    count++;
  }
  closedir(list);
  return count;
}

/* ---- SQL ---- */

static int mix_row(void *digest, int count, char **values, char **names) {
  uint64_t *hash = digest;
  (void)names;
  for (int i = 0; i < count; i++) {
    *hash = values[i] == NULL ? *hash + 1 : XXH64(values[i], strlen(values[i]), *hash);
  }
  return 0;
}

static int run(uint64_t *digest, const char *sql) {
  *digest = 0;
  const int code = sqlite3_exec(db, sql, mix_row, digest, NULL);
  if (code != SQLITE_OK) {
    (void)snprintf(message, sizeof message, "%s", sqlite3_errmsg(db));
  }
  return code;
}

static uint64_t digest_of(const char *sql) {
  uint64_t digest = 0;
  require(sql == NULL || run(&digest, sql) == SQLITE_OK, "the connection works");
  return digest;
}

static bool engine_has_run(void) {
  return digest_of(
             "SELECT paimon_stats() ->> 'engine_runs' > 0, paimon_stats() ->> 'engine_declines'") ==
         digest_of("SELECT 1, 0");
}

/* ---- One run ---- */

static void check_refusal(const scenario *s, fault kind, int code) {
  expected->refusals++;
  require(code != SQLITE_MISUSE && code != SQLITE_CORRUPT && code != SQLITE_INTERNAL,
          "the error blames neither the caller nor the data");
  if (!sqlite3_get_autocommit(db)) {
    digest_of("ROLLBACK");
  }
  const uint64_t state = digest_of(s->state);
  if (state == expected->before) {
    require(digest_of(s->action) == expected->rows, "a second try gives the right rows");
  } else {
    /* SQLite can run out of memory when it passes on the result of a function that has finished. */
    require(strstr(message, "may have") != NULL ||
                (kind != FAULT_FILE && strncmp(s->action, "SELECT", 6) == 0),
            "a failure has no effect unless it says so");
  }
}

static void try_once(const scenario *s, fault kind, long victim, int descriptors) {
  uint64_t rows;
  alarm(MOST_SECONDS);
  inject_arm(db, kind, victim);
  const int code = run(&rows, s->action);
  const long operations = inject_disarm();
  if (victim == 0) {
    require(code == SQLITE_OK, "it works with no fault");
    require(!uses_engine || engine_has_run(), "the query engine runs it");
    *expected = (struct expectation){expected->before, rows, digest_of(s->state), operations, 0};
  } else if (code == SQLITE_OK) {
    require(rows == expected->rows, "a success gives the right rows");
  } else {
    check_refusal(s, kind, code);
  }
  require(digest_of(s->state) == expected->after, "the outcome is right");
  require(sqlite3_close(db) == SQLITE_OK, "the connection closes");
  sqlite3_shutdown();
  require(inject_live_blocks() == 0, "all memory is freed");
  require(open_descriptors() == descriptors, "all files are closed");
}

static bool passes(const scenario *s, fault kind, long victim, int descriptors) {
  if (s->state != NULL) {
    remove_tree(table);
    require(nftw(original, restore_one, 16, FTW_PHYS) == 0, "the table can be restored");
  }
  const pid_t child = fork();
  if (child == 0) {
    try_once(s, kind, victim, descriptors);
    _exit(0);
  }
  int status;
  require(child > 0 && waitpid(child, &status, 0) == child, "there are processes");
  if (status != 0) {
    (void)fprintf(stderr, "FAILED: %s, %s %ld, wait status %d\n", s->name, fault_names[kind],
                  victim, status);
  }
  return status == 0;
}

/* ---- All of them ---- */

static void set_up(const scenario *s) {
  require(sqlite3_open(":memory:", &db) == SQLITE_OK, "the module loads");
  if (s->setup[0] != 0) {
    sqlite3_str *text = sqlite3_str_new(db);
    for (const char *c = s->setup; *c != 0; c++) {
      sqlite3_str_append(text, *c == '@' ? table : c, *c == '@' ? (int)strlen(table) : 1);
    }
    char *sql = sqlite3_str_finish(text);
    digest_of(sql);
    sqlite3_free(sql);
    expected->before = digest_of(s->state);
    require(rename(table, original) == 0, "the table can be kept");
  } else {
    expected->before = 0;
  }
}

static long sweep(const scenario *s, long stride) {
  const int descriptors = open_descriptors();
  long failures = 0;
  const fault last_kind = uses_engine ? FAULT_INTERRUPT : FAULT_FILE;
  set_up(s);
  for (fault kind = FAULT_MEMORY; kind <= last_kind; kind++) {
    if (!passes(s, kind, 0, descriptors)) {
      failures++;
      break;
    }
    const long steps[] = {stride, LASTING_STRIDE * stride, 1, LASTING_STRIDE * stride};
    long runs = 0;
    for (long victim = 1; victim <= expected->operations; victim += steps[kind]) {
      failures += !passes(s, kind, victim, descriptors);
      runs++;
    }
    printf("%s, %s 1 to %ld: %ld runs, %ld errors\n", s->name, fault_names[kind],
           expected->operations, runs, expected->refusals);
    require(expected->refusals > 0, "faults are injected");
  }
  sqlite3_close(db);
  remove_tree(table);
  remove_tree(original);
  return failures;
}

static long sweep_all(const scenario *list, size_t count, const char *wanted, long stride) {
  long failures = 0;
  for (size_t i = 0; i < count; i++) {
    if (strncmp(list[i].name, wanted, strlen(wanted)) == 0) {
      failures += sweep(&list[i], stride);
    }
  }
  return failures;
}

int main(int count, char **arguments) {
  const long stride = count > 1 ? strtol(arguments[1], NULL, 10) : 1;
  const char *wanted = count > 2 ? arguments[2] : "";
  expected =
      mmap(NULL, sizeof *expected, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  const char *temporary = getenv("TMPDIR");
  (void)snprintf(folder, sizeof folder, "%s/faults-XXXXXX", temporary != NULL ? temporary : "/tmp");
  require(stride > 0 && expected != MAP_FAILED && mkdtemp(folder) != NULL, "it can start");
  (void)snprintf(table, sizeof table, "%s/table", folder);
  (void)snprintf(original, sizeof original, "%s/original", folder);
  (void)setvbuf(stdout, NULL, _IOLBF, 0);
  inject_install();
  sqlite3_auto_extension((void (*)(void))sqlite3_paimon_init);
  long failures = sweep_all(scenarios, sizeof scenarios / sizeof *scenarios, wanted, stride);
  uses_engine = true;
  failures += sweep_all(engine_scenarios, sizeof engine_scenarios / sizeof *engine_scenarios,
                        wanted, stride);
  remove_tree(folder);
  return failures > 0;
}
