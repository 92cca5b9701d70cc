/* Deletes files that nothing needs. A sweep first collects candidates for deletion, then marks the
 * files that must stay (see references.h), and then deletes the candidates that are not marked.
 * Files are marked by name alone. Names are unique, so it does not matter in which folder another
 * branch expects a file. */
#pragma once

#include "engine/upkeep/clean/sweep.h"

/* Makes the file `name` in `folder` a candidate. If it is not there, it is looked for in the
 * `fallbacks`, which are folders that end with a slash. A name that would lead out of its folder is
 * only counted in `left_outside`. */
paimon_status pm_add_candidate_with_fallbacks(pm_sweep *sweep, const char *folder,
                                              pm_names fallbacks, const char *name,
                                              paimon_error *err);
static inline paimon_status pm_add_candidate(pm_sweep *sweep, const char *folder, const char *name,
                                             paimon_error *err) {
  return pm_add_candidate_with_fallbacks(sweep, folder, (pm_names){0}, name, err);
}
/* Deletes the candidates that are not in `sweep->needed`. */
paimon_status pm_remove_candidates(pm_sweep *sweep, paimon_error *err);
