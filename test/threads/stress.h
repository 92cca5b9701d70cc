#ifndef PAIMON_TEST_THREADS_STRESS_H
#define PAIMON_TEST_THREADS_STRESS_H

#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

/* A table starts with the ids 1 to ROWS, in enough files for its readers to start workers. */
enum { ROWS = 15000, THREADS = 4 };

/* Ends the process unless it holds. */
void require(bool holds, const char *what);
/* Calls `run` on THREADS threads, numbered from 0, and waits for them. */
void run_together(void (*run)(int number, void *argument), void *argument);

/* Opens a connection with the table at `path` as `t`. Unless `layout` is NULL, it makes the table.
 */
sqlite3 *connect_to(const char *path, const char *layout);
/* The first value of a statement that must succeed, unless another commit gets in its way. */
int64_t ask(sqlite3 *db, const char *format, ...);

/* Makes the table at `path`, then reads and writes it through several connections. */
void stress_connections(const char *path, const char *layout);
/* Reads that table through the C API. */
void stress_readers(const char *path, bool remote);
/* Makes a larger table at `path`, and has the query engine and compaction work on it. */
void stress_summaries(const char *path);

#endif
