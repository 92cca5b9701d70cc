/* Exact decimals as text: the collation paimon_decimal and the aggregate paimon_decimal_sum. */
#pragma once

#include "ext/host.h"

int decimal_install(sqlite3 *db);
