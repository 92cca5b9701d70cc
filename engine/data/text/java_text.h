/* Prints scalars as Java does. Partition paths and casts depend on the exact text. */
#pragma once

#include "engine/data/vector/value.h"

/* Room for the text of any float or double. */
#define PM_REAL_TEXT_SIZE 32

/* Writes Double.toString, or with `single` Float.toString, and returns its length; no NUL follows.
 * The digits are those of Java 8 to 18, which now and then has one more than the shortest form
 * that later versions print. Either reads back as the same value. */
size_t pm_java_real_text(char *out, double value, bool single);

/* Appends `toString` of Java Paimon's internal form of a value, so a DATE is its day number. The
 * value must not be NULL. For binary, Java prints an object's address, and we print the bytes. */
void pm_java_to_string(pm_buffer *out, const paimon_type *type, const pm_value *value);
/* Appends Paimon's cast to STRING of a value that is not NULL, as in a JVM that runs in UTC. */
void pm_java_cast_string(pm_buffer *out, const paimon_type *type, const pm_value *value);
