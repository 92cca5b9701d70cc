/* Phrases for messages that tell the user what to do next. Use one wherever the advice would differ
 * between the C API and a program that embeds the engine. */
#pragma once

#include "paimonlite/sys/advice.h"

const paimon_advice *pm_advice(void);

typedef struct pm_phrase {
  char text[512];
} pm_phrase;

/* Returns `phrase` with `value` in place of its "%s". */
pm_phrase pm_phrase_with(const char *phrase, const char *value);
