/* Asks the application whether a read should stop. SQLite calls a progress handler only when its
 * virtual machine takes steps, and it takes none while the engine is filtering out rows. So from
 * time to time we run a dummy statement, which gives the handler a chance to interrupt. */
#pragma once

#include "ext/connection.h"

/* Set `connection`, and leave the rest zero. */
typedef struct host_poll {
  connection *connection;
  sqlite3_stmt *idle; /* The dummy statement, reused so its steps add up for the handler. */
  int64_t due;
  uint32_t calls;
} host_poll;

/* Whether the read should stop. It is a callback for paimon_read_builder_set_interrupt. */
bool poll_interrupted(void *poll);
void poll_release(host_poll *poll);
