/* Deletes files that nothing needs. A sweep (sweep.h) first collects candidates for deletion, then
 * marks the files that must stay (references.h), and then deletes the unmarked candidates. Files
 * are marked by name alone, which is unique. So a file is kept even if the branch that needs it
 * would compute a different folder for it. */
#pragma once

#include "engine/upkeep/clean/sweep.h"

/* Makes the file `name` in `folder` a candidate. If it is not there, it is looked for in the
 * `fallbacks`: other folders, each ending with a slash, where pypaimon may have put it. A name that
 * would lead out of its folder, such as "..", is skipped and counted in `sweep->left_outside`. */
paimon_status pm_add_candidate_with_fallbacks(pm_sweep *sweep, const char *folder,
                                              pm_names fallbacks, const char *name,
                                              paimon_error *err);
static inline paimon_status pm_add_candidate(pm_sweep *sweep, const char *folder, const char *name,
                                             paimon_error *err) {
  return pm_add_candidate_with_fallbacks(sweep, folder, (pm_names){0}, name, err);
}
/* Deletes the candidates that are not marked as needed. */
paimon_status pm_remove_candidates(pm_sweep *sweep, paimon_error *err);
