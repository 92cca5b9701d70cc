/* paimon_ship(local, t), which moves the rows of an ordinary table to a Paimon table exactly once.
 * docs/shipping.md describes it. */
#pragma once

#include "ext/host.h"

void ship_function(sqlite3_context *context, int argc, sqlite3_value **argv);
