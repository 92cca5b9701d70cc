/* Honour or refuse: what we make of each of Paimon's options. */
#ifndef PAIMON_META_OPTION_RULES_H
#define PAIMON_META_OPTION_RULES_H

#include "engine/base/options.h"

/* Fails, naming the option, if one would make Java read other rows than we do. */
paimon_status pm_options_check_readable(const pm_options *options, paimon_error *err);

/* Fails on an unknown key, suggesting the nearest, and on one that would change the layout that
 * `stored` defines. */
paimon_status pm_options_check_overrides(const pm_options *overrides, const pm_options *stored,
                                         paimon_error *err);

/* Whether Paimon or one of its connectors knows `key`. */
bool pm_option_is_known(const char *key);
/* The known key that is the fewest edits away, and how many those are. */
pm_slice pm_option_nearest(const char *key, size_t *edits);

#endif
