/* Exact decimals as text: the collation paimon_decimal and the aggregate paimon_decimal_sum. */
#ifndef PAIMON_EXT_DECIMAL_H
#define PAIMON_EXT_DECIMAL_H

#include "ext/host.h"

int decimal_install(sqlite3 *db);

#endif
