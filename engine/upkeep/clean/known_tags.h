/* Remembers, from one commit's expiry to the next, which files a table's tags need and when each
 * tag expires. A later expiry then only checks that the tags' own files are unchanged. */
#pragma once

#include "engine/upkeep/clean/sweep.h"

/* Between sweeps it lies in the cache. The sweep that has taken it from there is its one owner. */
typedef struct pm_known_tags {
  pm_object object;
  pm_map tags; /* From the `version` of each tag that has been read to its `deadlines` item. */
  pm_buffer deadlines; /* Of int64_t: see pm_listed_tag. */
  pm_map needed;       /* Like pm_sweep.needed, for the files that these tags need. */
  pm_map visited;      /* Like pm_sweep.visited, for the metadata that these tags lead to. */
} pm_known_tags;

/* Sets `sweep->known_tags` to what earlier sweeps have learnt, or to NULL if memory runs out. */
void pm_known_tags_take(pm_sweep *sweep);
/* Clears `sweep->known_tags`. With `keeps`, later sweeps get what it held. */
void pm_known_tags_give_up(pm_sweep *sweep, bool keeps);
/* Forgets all tags. */
void pm_known_tags_clear(pm_known_tags *known);

typedef struct pm_listed_tag {
  const char *name;
  /* Its path, with something that changes whenever the file does. NULL if the sweep has no
   * `known_tags`, or the file system cannot tell. */
  const char *version;
  bool is_known;    /* Whether it is among the sweep's `known_tags`. */
  int64_t deadline; /* It is known not to expire before this time, in wall-clock milliseconds. */
} pm_listed_tag;

/* Lists a branch's tags, in the sweep's arena. */
paimon_status pm_list_tags(pm_listed_tag **out, size_t *count, pm_sweep *sweep,
                           const pm_branch *branch, paimon_error *err);
/* Records a tag whose files are now in `known->needed`. */
paimon_status pm_known_tags_add(pm_known_tags *known, const char *version, const pm_snapshot *tag,
                                paimon_error *err);
