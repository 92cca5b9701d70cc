/* Scalars from text as Paimon's casts read it, in a JVM that runs in UTC. */
#pragma once

#include "engine/data/vector/value.h"

/* A boolean, number, date, time or timestamp. False where Java throws; a decimal that has too many
 * digits is NULL. */
bool pm_java_parse(pm_value *out, const paimon_type *type, pm_slice text);
