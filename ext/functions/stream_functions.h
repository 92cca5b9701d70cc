/* paimon_sync and paimon_consume; docs/streaming.md describes them. */
#pragma once

#include "ext/host.h"

void sync_function(sqlite3_context *context, int argc, sqlite3_value **argv);
void consume_function(sqlite3_context *context, int argc, sqlite3_value **argv);
