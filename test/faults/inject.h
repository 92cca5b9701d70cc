/* Makes one allocation or file operation fail: any of ours, and SQLite's allocations too. The
 * linker wraps the calls, so those within other libraries are not reached. */
#ifndef PAIMON_TEST_FAULTS_INJECT_H
#define PAIMON_TEST_FAULTS_INJECT_H

#include <sqlite3.h>
#include <stdbool.h>

typedef enum fault {
  FAULT_MEMORY,
  FAULT_MEMORY_FOR_GOOD, /* Every later allocation fails as well. */
  FAULT_FILE,
  FAULT_INTERRUPT, /* The allocation succeeds, but interrupts the connection. */
} fault;

/* Before any use of SQLite. */
void inject_install(void);
/* Operations of this kind count from 1; a `victim` of 0 only counts them. */
void inject_arm(sqlite3 *db, fault kind, long victim);
/* Returns how many there were. */
long inject_disarm(void);
/* Blocks that have not been freed. */
long inject_live_blocks(void);
/* Prints the stack of the call that failed, for addr2line. */
void inject_print_victim(void);

#endif
