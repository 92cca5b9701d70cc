/* Sorts rows that have few distinct keys, without comparing them. Each row is appended to the list
 * of its key, and only the keys are sorted. Lists that outgrow the memory go to a spill file. */
#pragma once

#include "engine/exec/sort/sort.h"

typedef struct pm_key_lists pm_key_lists;

/* It borrows `exec` and `plan`, and ignores the plan's limit. The plan has at most 64 terms, and no
 * value of a term is -0.0. */
paimon_status pm_key_lists_new(pm_key_lists **out, const pm_exec *exec, const pm_sort_plan *plan,
                               paimon_error *err);
/* Adds the next rows. Clears `*fits` if there are too many keys; the lists can then only be freed.
 */
paimon_status pm_key_lists_add(bool *fits, pm_key_lists *lists, const paimon_vector *frame,
                               paimon_error *err);
/* Works like pm_sort_next. */
paimon_status pm_key_lists_next(paimon_vector **out, pm_key_lists *lists, paimon_error *err);
/* The number of distinct keys so far. */
size_t pm_key_lists_count(const pm_key_lists *s);
/* Accepts NULL. */
void pm_key_lists_free(pm_key_lists *lists);
