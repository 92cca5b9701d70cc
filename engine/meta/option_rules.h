/* Honour or refuse: what we make of each of Paimon's options. */
#ifndef PAIMON_META_OPTION_RULES_H
#define PAIMON_META_OPTION_RULES_H

#include "engine/base/options.h"

/* Fails, naming the option, if one would make Java read other rows than we do. */
paimon_status pm_options_check_readable(const pm_options *options, paimon_error *err);
/* The same for options that would make Java write, or do beside a commit, what we do not. */
paimon_status pm_options_check_writable(const pm_options *options, paimon_error *err);

/* Fails on an unknown key, suggesting the nearest, and on one that would change the layout that
 * `stored` defines. */
paimon_status pm_options_check_overrides(const pm_options *overrides, const pm_options *stored,
                                         paimon_error *err);

/* What an option's value must look like. */
typedef enum pm_option_kind {
  PM_OPTION_TEXT,
  PM_OPTION_FLAG,
  PM_OPTION_INT,
  PM_OPTION_LONG,
  PM_OPTION_REAL,
  PM_OPTION_SIZE,
  PM_OPTION_DURATION,
  PM_OPTION_MAP,
  PM_OPTION_OURS, /* Our own, given when a table is opened and never stored. */
  PM_OPTION_UNKNOWN,
} pm_option_kind;

pm_option_kind pm_option_kind_of(const char *key);
/* Fails unless a schema may hold the option, and Java can parse its value. An unknown key passes if
 * it is `deliberate`, and is neither a credential nor within two edits of a known one. */
paimon_status pm_option_check_storable(const paimon_option *option, bool deliberate,
                                       paimon_error *err);

/* Whether `key` says what the stored files mean, so that it cannot be overridden. */
bool pm_option_defines_layout(const char *key);
/* Whether `key` looks like that of a secret. */
bool pm_option_is_credential(const char *key);
/* Whether Paimon or one of its connectors knows `key`. */
bool pm_option_is_known(const char *key);
/* Fails on a key that is not known, with the one that may be meant. A `deliberate` key passes
 * unless it is within two edits of a known one. */
paimon_status pm_option_refuse_unknown(const char *key, bool deliberate, paimon_error *err);

#endif
