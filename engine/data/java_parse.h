/* Scalars from text as Paimon's casts read it, in a JVM that runs in UTC. */
#ifndef PAIMON_DATA_JAVA_PARSE_H
#define PAIMON_DATA_JAVA_PARSE_H

#include "engine/data/value.h"

/* A boolean, number, date, time or timestamp. False where Java throws; a decimal that has too many
 * digits is NULL. */
bool pm_java_parse(pm_value *out, const paimon_type *type, pm_slice text);

#endif
