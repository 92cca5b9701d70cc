/* paimon_sync and paimon_consume; docs/streaming.md describes them. */
#ifndef PAIMON_EXT_STREAM_FUNCTIONS_H
#define PAIMON_EXT_STREAM_FUNCTIONS_H

#include "ext/host.h"

void sync_function(sqlite3_context *context, int argc, sqlite3_value **argv);
void consume_function(sqlite3_context *context, int argc, sqlite3_value **argv);

#endif
