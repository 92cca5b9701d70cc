/* The parts of error messages that say what to do next, which ext/ rewords for users of SQL. Like
 * all of sys/, this header is only for ext/: it is not installed, and may change. */
#pragma once

/* Each member is a phrase that the engine puts into a sentence; engine/base/advice.c has the
 * defaults as examples. Two of them must contain a "%s", where the engine inserts a value. */
typedef struct paimon_advice {
  const char *compact;
  const char *rewrite_table;
  const char *roll_back_to_tag;
  const char *rollback_to_snapshot; /* "%s" is the snapshot's id. */
  const char *open_catalog;
  const char *settings;
  const char *allow_folder; /* "%s" is the folder's path. */
  const char *time_travel_option;
  const char *partition_and_history_options;
  const char *key_check;
} paimon_advice;

/* Replaces the wording for every context in this copy of the engine. `advice` must have all its
 * members, and must last for as long as the engine is loaded. */
void paimon_set_advice(const paimon_advice *advice);
