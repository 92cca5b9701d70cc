/* Checks the options that a table is opened with, and those that a schema is to store. The facts
 * about each option are in engine/base/options/option_list.h. */
#pragma once

#include "engine/base/options/option_table.h"

/* An override is an option that is given when a table is opened. Fails on an unknown key,
 * suggesting the nearest known one, and on one that would change how the stored files are read. */
paimon_status pm_options_check_overrides(const pm_options *overrides, const pm_options *stored,
                                         paimon_error *err);

/* Merges the `overrides` into the `stored` options. An empty value removes a stored option that has
 * no default, even if it is stored under an earlier name of the option. */
paimon_status pm_options_override(pm_options *out, pm_arena *arena, const pm_options *stored,
                                  const pm_options *overrides, paimon_error *err);

/* Fails unless a schema may hold the option and Java can parse its value. `deliberate` means that
 * the user intends a custom key. Such a key passes unless it looks like a credential or is within
 * two edits of a known one. */
paimon_status pm_option_check_storable(const paimon_option *option, bool deliberate,
                                       paimon_error *err);

/* Fails for an unknown key, suggesting the one that may be meant. If `deliberate`, it fails only if
 * the key is within two edits of a known one. */
paimon_status pm_option_refuse_unknown(const char *key, bool deliberate, paimon_error *err);

/* Fails on turning an option back on if it must stay off (PM_STAYS_OFF), like case-sensitive. */
paimon_status pm_option_check_stays_off(pm_option_id id, const pm_options *before,
                                        const pm_options *after, paimon_error *err);

/* Like pm_options_allow, but does not refuse the option `exempt`, which the caller handles. */
paimon_status pm_options_allow_except(const pm_options *options, pm_option_id exempt,
                                      pm_option_operation operation, paimon_error *err);
