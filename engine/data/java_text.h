/* Scalars as Java prints them. Paths and casts depend on the exact text. */
#ifndef PAIMON_DATA_JAVA_TEXT_H
#define PAIMON_DATA_JAVA_TEXT_H

#include "engine/data/value.h"

/* Appends `toString` of Paimon's internal value, which is not NULL: a DATE is its day number. */
void pm_java_to_string(pm_buffer *out, const paimon_type *type, const pm_value *value);
/* Appends Paimon's cast to STRING of a value that is not NULL, as in a JVM that runs in UTC. */
void pm_java_cast_string(pm_buffer *out, const paimon_type *type, const pm_value *value);

#endif
