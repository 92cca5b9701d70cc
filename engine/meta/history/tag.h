/* What a tag has beyond its snapshot: when it was made, and for how long. */
#pragma once

#include "engine/data/vector/value.h"
#include "engine/meta/history/snapshot.h"

/* Each is -1 if the tag does not say. */
typedef struct pm_tag_term {
  int64_t created_millis; /* By the wall clock of its maker, whose time zone is not recorded. */
  pm_int128 retained_nanos;
} pm_tag_term;

paimon_status pm_tag_term_of(pm_tag_term *out, const pm_snapshot *tag, paimon_error *err);

/* Appends the file of a tag of `snapshot`, which may itself be a tag, that is to last from now for
 * `retained_millis`. With -1 it lasts for ever, and is also the file of the snapshot. */
void pm_tag_print(pm_buffer *out, const pm_snapshot *snapshot, int64_t retained_millis);
