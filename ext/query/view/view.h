/* The virtual table module paimon_query, a read-only view of a SELECT that the engine speeds up:
 *
 *   CREATE VIRTUAL TABLE report USING paimon_query('SELECT city, count(*) FROM sales GROUP BY 1');
 *
 * The SELECT is rewritten and run anew for each statement that reads the table. */
#pragma once

#include "ext/connection.h"

int view_install(connection *c);
