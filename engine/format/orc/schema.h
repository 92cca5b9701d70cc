/* Matches the types and columns of an ORC file with Paimon's. */
#pragma once

#include "engine/format/orc/footer.h"

/* This is the `describe` member of pm_format. A char(n) becomes a STRING, and keeps its padding. */
paimon_status pm_orc_describe(const paimon_type **out, pm_arena *arena, const pm_footer *footer,
                              paimon_error *err);

/* Returns the id of a struct's field `name`, or PM_ABSENT. It tries child number `hint` first. */
size_t pm_orc_find_field(const pm_orc_footer *footer, const pm_orc_type *parent, const char *name,
                         size_t hint);
/* Gives a wanted column's id in the file, or PM_ABSENT. Refuses Hive's unnamed columns (_col0). */
paimon_status pm_orc_find_column(size_t *out, const pm_source *source, size_t column,
                                 paimon_error *err);

/* Whether `stored` can be read as `wanted`. It does not look at their children. */
bool pm_orc_is_readable(const pm_orc_type *stored, const paimon_type *wanted);
/* Like pm_orc_is_readable, but fails with the reason. */
paimon_status pm_orc_check_readable(const pm_orc_type *stored, const paimon_type *wanted,
                                    paimon_error *err);
