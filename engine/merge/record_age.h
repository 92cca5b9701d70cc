/* Decides which of two records with the same key is newer. Reads, lookups, writes and compaction
 * all use this order: by the columns of `sequence.field`, then by sequence number, then by file. */
#pragma once

#include "engine/data/vector/vector.h"
#include "engine/scan/live.h"

/* The options `sequence.field` and `sequence.field.sort-order`. */
typedef struct pm_sequence_rule {
  pm_columns fields; /* Their positions in the batches that are compared. There may be none. */
  bool descending;   /* Whether the smaller value is the newer. NULL is the oldest either way. */
} pm_sequence_rule;

/* Reads the rule of a table. The positions that it gives are those in the table's schema. */
static inline paimon_status pm_sequence_rule_init(pm_sequence_rule *out, pm_arena *arena,
                                                  const pm_store *store, paimon_error *err) {
  out->descending = pm_opt_is(&store->options, PM_OPT_SEQUENCE_FIELD_SORT_ORDER, "descending");
  return pm_columns_of_option(&out->fields, arena, store->schema->row,
                              pm_opt_setting(&store->options, PM_OPT_SEQUENCE_FIELD), err);
}

/* A record, and what its age depends on. */
typedef struct pm_record_age {
  const paimon_vector *batch; /* May be NULL if the rule has no fields. */
  size_t row;
  int64_t sequence_number;
  const pm_live_file *file; /* NULL if the record is not from a file. */
} pm_record_age;

/* Negative if `a` is older than `b`, positive if it is newer, and 0 if nothing tells them apart. */
static inline int pm_compare_age(const pm_sequence_rule *rule, pm_record_age a, pm_record_age b) {
  for (size_t i = 0; i < rule->fields.count; i++) {
    const paimon_vector *left = a.batch->children[rule->fields.items[i]];
    const paimon_vector *right = b.batch->children[rule->fields.items[i]];
    const int order = pm_vector_compare(left, a.row, right, b.row);
    if (order != 0) {
      const bool reversed =
          rule->descending && !pm_vector_is_null(left, a.row) && !pm_vector_is_null(right, b.row);
      return reversed ? -order : order;
    }
  }
  if (a.sequence_number != b.sequence_number) {
    return a.sequence_number < b.sequence_number ? -1 : 1;
  }
  if (a.file == NULL || b.file == NULL) {
    return 0;
  }
  /* Concurrent writers can give two records the same number. Then the file in the lower level has
   * the newer one, and within a level the file that was committed later. */
  const int by_level = PM_ORDER(b.file->entry->file.level, a.file->entry->file.level);
  return by_level != 0 ? by_level : PM_ORDER(a.file->ordinal, b.file->ordinal);
}

/* The same for two rows of a batch that is being written, of which the later row has the higher
 * sequence number. */
static inline int pm_compare_row_age(const pm_sequence_rule *rule, const paimon_vector *batch,
                                     size_t a, size_t b) {
  return pm_compare_age(rule, (pm_record_age){batch, a, (int64_t)a, NULL},
                        (pm_record_age){batch, b, (int64_t)b, NULL});
}

/* Whether the manifests show that every sequence number in `a` is below every one in `b`. */
static inline bool pm_file_is_older(const pm_live_file *a, const pm_live_file *b) {
  return a->entry->file.max_sequence < b->entry->file.min_sequence;
}
