/* Parses text as Java Paimon's casts from STRING do, in a JVM that runs in UTC. */
#pragma once

#include "engine/data/vector/value.h"

/* Parses a boolean, number, date, time or timestamp. Returns false where Java throws. A decimal
 * with too many digits gives NULL. */
bool pm_java_parse(pm_value *out, const paimon_type *type, pm_slice text);
