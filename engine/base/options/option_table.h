/* Describes each of Paimon's table options, and reads their values by type.
 *
 * Code names an option by its id, so that its key, its older keys and its default are spelled only
 * in option_list.h. The functions of options.h, which take a key, are for settings that are not
 * table options, and for going through all the keys of a list. */
#pragma once

#include "engine/base/options/options.h"

typedef enum pm_option_id {
#define OPTION(id, ...) PM_OPT_##id,
#include "engine/base/options/option_list.h"
#undef OPTION
  PM_OPT_UNKNOWN, /* For a key that option_list.h lacks. Also the number of options. */
} pm_option_id;

/* How Java parses the value. */
typedef enum pm_option_type {
  PM_OPTION_TEXT,
  PM_OPTION_WORD, /* One of `words`, in any letter case. */
  PM_OPTION_FLAG,
  PM_OPTION_INT,
  PM_OPTION_LONG,
  PM_OPTION_REAL,
  PM_OPTION_SIZE,
  PM_OPTION_DURATION,
  PM_OPTION_MAP,
} pm_option_type;

typedef enum pm_option_fate { PM_HONOURED, PM_REFUSED, PM_IGNORED } pm_option_fate;

/* The operations that can fail because of an option that we do not support. */
typedef enum pm_option_operation {
  PM_READING = 1 << 0,          /* Opening the table at all. */
  PM_WRITING = 1 << 1,          /* Every commit, those of compactions included. */
  PM_STORING = 1 << 2,          /* Putting the option into a schema. */
  PM_STREAMING = 1 << 3,        /* A paimon_stream_scan. */
  PM_COMPACTING = 1 << 4,       /* A compaction that the user asks for. */
  PM_UPKEEP = 1 << 5,           /* Expiry, orphan removal, tags, branches and rollback. */
  PM_EXPIRING = 1 << 6,         /* Expiring snapshots. */
  PM_REMOVING_ORPHANS = 1 << 7, /* Deleting the files that no snapshot names. */
  PM_TAGGING = 1 << 8,          /* Creating a tag. */
} pm_option_operation;

typedef enum pm_option_trait {
  PM_DEFINES_LAYOUT = 1 << 0,  /* It says how to interpret the files, so no override is allowed. */
  PM_FIXED_AT_CREATE = 1 << 1, /* It can never be altered. */
  PM_IMMUTABLE = 1 << 2,       /* It cannot be altered once the table has data. */
  PM_STAYS_ON = 1 << 3,        /* It cannot be turned off once the table has data. */
  PM_NEVER_STORED = 1 << 4,    /* It is given when opening a table; no schema may hold it. */
  PM_OURS = 1 << 5,            /* Java does not know it. */
  PM_ENCRYPTS = 1 << 6, /* It asks for encryption. Errors hide it; overrides can't clear it. */
  /* Whether it is refused depends on the table or on other options. So pm_options_allow skips it,
   * and the operation decides for itself and calls pm_opt_refuse. */
  PM_CASE_BY_CASE = 1 << 7,
  /* Once it is false, it cannot be set to true when opening the table, nor by altering a table that
   * has data. `reason` says what would go wrong. */
  PM_STAYS_OFF = 1 << 8,
} pm_option_trait;

/* One option of option_list.h. Lists of words have a space between the words. */
typedef struct pm_option_spec {
  const char *key; /* A star in it stands for any text. */
  const char *const
      *old_keys;             /* Read in order when `key` is absent. It is NULL, or ends in NULL. */
  const char *default_value; /* NULL if there is none, or if it depends on the table. */
  const char *words;         /* The values of a PM_OPTION_WORD. */
  const char *readable;      /* If refused for PM_READING: other values that we can still read. */
  const char *storable;      /* If not NULL, the only values that we let a schema be given. */
  const char *reason;        /* The feature that is refused, or why the option is ignored. */
  uint16_t refused_for;      /* Bits of pm_option_operation. */
  uint16_t traits;           /* Bits of pm_option_trait. */
  uint8_t type;              /* A pm_option_type. */
  uint8_t fate;              /* A pm_option_fate. */
} pm_option_spec;

/* The row of PM_OPT_UNKNOWN is all zeros, so it has no traits. */
extern const pm_option_spec pm_option_specs[PM_OPT_UNKNOWN + 1];

static inline const char *pm_opt_key(pm_option_id id) {
  return pm_option_specs[id].key;
}

static inline bool pm_opt_has_trait(pm_option_id id, pm_option_trait trait) {
  return (pm_option_specs[id].traits & trait) != 0;
}

/* The option that has `key` as its key or as an older one. Failing that, it is the first whose key
 * with a star matches, or else PM_OPT_UNKNOWN. */
pm_option_id pm_opt_find(const char *key);

/* ---- Values. `options` may be NULL. ---- */

/* The key (perhaps an older one) and value that `options` have for `id`; a NULL value if none. */
paimon_option pm_opt_setting(const pm_options *options, pm_option_id id);

/* The value that is given, or NULL. */
static inline const char *pm_opt_given(const pm_options *options, pm_option_id id) {
  return pm_opt_setting(options, id).value;
}

/* The value that is given, or else the default, or else NULL. */
const char *pm_opt_text(const pm_options *options, pm_option_id id);
/* Whether pm_opt_text equals `word` in any letter case. NULL counts as "". */
bool pm_opt_is(const pm_options *options, pm_option_id id, const char *word);
/* Whether the option is absent, or is given with the value that it would have anyway. */
bool pm_opt_is_default(const pm_options *options, pm_option_id id);

/* If the value is malformed, these fail and name the option. They leave `*out` alone if it is
 * absent and has no default. A size comes in bytes, and a duration in milliseconds. */
paimon_status pm_opt_flag(bool *out, const pm_options *options, pm_option_id id, paimon_error *err);
paimon_status pm_opt_number(int64_t *out, const pm_options *options, pm_option_id id,
                            paimon_error *err);

/* Fails unless a FLAG or WORD option has an allowed value, which pm_opt_is does not check. */
paimon_status pm_opt_check_choice(const pm_options *options, pm_option_id id, paimon_error *err);

/* ---- Families of options, such as fields.*.distinct, where the star stands for a name ---- */

/* Returns the text that `key` has in the place of the star. Its data is NULL if `key` is not of the
 * family. */
pm_slice pm_opt_name_in(pm_option_id family, const char *key);
/* The key and value of the option that has `name` in place of the star. If it is not set, they are
 * the family's key, with its star, and the family's default. */
paimon_option pm_opt_member(const pm_options *options, pm_option_id family, const char *name);
bool pm_opt_has_member(const pm_options *options, pm_option_id family, const char *name);
/* As pm_opt_flag and pm_opt_number, for the option that has `name` in place of the star. */
paimon_status pm_opt_member_flag(bool *out, const pm_options *options, pm_option_id family,
                                 const char *name, paimon_error *err);
paimon_status pm_opt_member_number(int64_t *out, const pm_options *options, pm_option_id family,
                                   const char *name, paimon_error *err);

/* ---- Refusing ---- */

/* Fails with PAIMON_UNSUPPORTED, naming the option, if one of `options` is refused for
 * `operation`. */
paimon_status pm_options_allow(const pm_options *options, pm_option_operation operation,
                               paimon_error *err);
/* Fails with the error of pm_options_allow, for an option with the trait PM_CASE_BY_CASE. */
paimon_status pm_opt_refuse(const pm_options *options, pm_option_id id, paimon_error *err);

/* Whether `text` is in the space-separated list `words`, in any letter case. NULL is empty. */
bool pm_is_among(pm_slice text, const char *words);
