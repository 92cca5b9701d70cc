/* Finds file formats. Other code asks a pm_format what it can do, and never checks its name. */
#pragma once

#include "engine/format/format.h"

/* The format of this name, in any letter case, or NULL. */
const pm_format *pm_format_named(const char *name);

/* The format that a file name's extension stands for, or NULL. */
const pm_format *pm_format_of_file(const char *file_name);

/* Finds the format that an option's value names. Fails unless we can write it. */
paimon_status pm_format_for_writing(const pm_format **out, const char *name, paimon_error *err);

/* Finds a file's format by its first and last bytes. */
paimon_status pm_format_recognize(const pm_format **out, pm_file *file, paimon_error *err);

typedef struct pm_format_list {
  char text[128];
} pm_format_list;

/* The titles of the formats that can hold `content`, in the form "A, B or C". */
pm_format_list pm_format_titles(pm_format_content content);

/* Whether `options` set `file.block-size`, or a format's own option for the size of a row group. */
bool pm_options_set_block_size(const pm_options *options);

/* ---- Values that change in a file. See pm_value_changes. `format` may be NULL. ---- */

static inline bool pm_format_may_change(const pm_format *format, const paimon_type *type) {
  return format != NULL && format->changes != NULL && format->changes->may_change(type);
}

static inline bool pm_format_keeps_values(const pm_format *format, const pm_leaf *leaf,
                                          const paimon_type *type) {
  return format == NULL || format->changes == NULL || format->changes->keeps_values(leaf, type);
}

static inline void pm_format_widen_bounds(const pm_format *format, pm_bounds *bounds,
                                          const paimon_type *type) {
  if (format != NULL && format->changes != NULL) {
    format->changes->widen_bounds(bounds, type);
  }
}

/* Whether the table's file format, at any compaction level, may change values of `type`. */
bool pm_table_formats_may_change(const pm_options *options, const paimon_type *type);
