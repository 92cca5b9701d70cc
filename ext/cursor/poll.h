/* Asks the host whether a read should stop. SQLite calls a progress handler only as its virtual
 * machine takes steps, and it takes none while the engine passes over rows; so from time to time we
 * run a statement that does nothing else. */
#pragma once

#include "ext/connection.h"

/* Start with the connection and zeros. */
typedef struct host_poll {
  connection *connection;
  sqlite3_stmt *idle; /* It is kept, since SQLite counts the steps of each statement. */
  int64_t due;
  uint32_t calls;
} host_poll;

/* For paimon_read_builder_set_interrupt. */
bool poll_interrupted(void *poll);
void poll_release(host_poll *poll);
