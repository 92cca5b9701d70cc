/* Refuses a manifest, manifest list or index manifest that has fields which we do not know.
 *
 * Paimon adds fields without raising a file's version, and some of them have changed which rows a
 * file holds. An unknown field that is NULL in every line is accepted. */
#pragma once

#include "engine/format/format.h"

/* Whether the columns `stored` in a file have a field, at any depth, that `known` lacks. */
bool pm_has_unknown_fields(const paimon_type *stored, const paimon_type *known);

/* Reads the file again with all its `stored` columns. Fails, naming the field, if it has a value in
 * one that `known->columns` lacks. */
paimon_status pm_refuse_unknown_fields(const pm_source *known, const paimon_type *stored,
                                       paimon_error *err);
