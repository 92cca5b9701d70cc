/* The scalar SQL functions; docs/sql.md describes them. */
#ifndef PAIMON_EXT_FUNCTIONS_H
#define PAIMON_EXT_FUNCTIONS_H

#include "ext/connection.h"

int functions_install(connection *c);

#endif
