/* Reads and writes what a tag's JSON adds to its snapshot's: the creation time and the
 * retention. */
#pragma once

#include "engine/data/vector/value.h"
#include "engine/meta/history/snapshot.h"

/* Each member is -1 if the tag does not have it. */
typedef struct pm_tag_term {
  /* In the local time of the tag's creator, whose time zone is not recorded. */
  int64_t created_millis;
  pm_int128 retained_nanos;
} pm_tag_term;

paimon_status pm_tag_term_of(pm_tag_term *out, const pm_snapshot *tag, paimon_error *err);

/* Appends the JSON of a tag of `snapshot`, which may itself be a tag. The tag is retained for
 * `retained_millis` from now. With -1 it never expires, and the JSON is that of a plain
 * snapshot. */
void pm_tag_print(pm_buffer *out, const pm_snapshot *snapshot, int64_t retained_millis);
