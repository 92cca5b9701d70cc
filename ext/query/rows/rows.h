/* The table-valued function paimon_rows, whose rows are those of the SELECT that it is given:
 *
 *   SELECT t1, v1 FROM paimon_rows('SELECT city, sum(total) FROM orders WHERE day > ?1 GROUP BY 1',
 *                                  't1 v1', paimon_parameters(:since));
 *
 * layout.h explains the second argument. Any further ones hold the values of ?1, ?2 and so on. The
 * engine runs the SELECT if it can, and otherwise SQLite does. */
#pragma once

#include "ext/query/bind/builtins.h"

/* The most calls of paimon_parameters in one call of paimon_rows, and the most values in each. */
enum { MOST_PACKS = 8, MOST_VALUES_IN_A_PACK = 100 };

int rows_install(connection *c);

/* Whether the engine would run paimon_rows(sql, layout), given suitable parameters. If not, it
 * fails with PAIMON_UNSUPPORTED and the reason. It reads no table. */
paimon_status rows_check(builtins *host, const char *sql, const char *layout_text,
                         paimon_error *err);
