/* Phrases for error messages that say what to do next, such as "compact the table". By default they
 * suit a C caller. The SQLite extension sets ones for SQL users, with paimon_set_advice. */
#pragma once

#include "paimonlite/sys/advice.h"

const paimon_advice *pm_advice(void);

typedef struct pm_phrase {
  char text[512];
} pm_phrase;

/* Returns `phrase` with `value` in place of its "%s". */
pm_phrase pm_phrase_with(const char *phrase, const char *value);
