/* The SQL functions that look after a table; docs/upkeep.md describes them. */
#ifndef PAIMON_EXT_UPKEEP_FUNCTIONS_H
#define PAIMON_EXT_UPKEEP_FUNCTIONS_H

#include "ext/connection.h"

int upkeep_functions_install(connection *c);

#endif
