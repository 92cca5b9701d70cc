/* The scalar SQL functions; docs/sql.md describes them. */
#pragma once

#include "ext/connection.h"

int functions_install(connection *c);
