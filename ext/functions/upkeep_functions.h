/* The SQL functions that look after a table; docs/upkeep.md describes them. */
#pragma once

#include "ext/connection.h"

int upkeep_functions_install(connection *c);
