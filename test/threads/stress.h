#ifndef PAIMON_TEST_THREADS_STRESS_H
#define PAIMON_TEST_THREADS_STRESS_H

#include <stdbool.h>

/* A table starts with the ids 1 to ROWS, in enough files for its readers to start workers. */
enum { ROWS = 15000, THREADS = 4 };

/* Ends the process unless it holds. */
void require(bool holds, const char *what);
/* Calls `run` on THREADS threads, numbered from 0, and waits for them. */
void run_together(void (*run)(int number, void *argument), void *argument);

/* Makes the table at `path`, then reads and writes it through several connections. */
void stress_connections(const char *path, const char *layout);
/* Reads that table through the C API. */
void stress_readers(const char *path, bool remote);

#endif
