/* Random numbers and names. */
#pragma once

#include "engine/base/os/system.h"

typedef struct pm_uuid {
  char text[37];
} pm_uuid;

/* A random UUID. A forked process does not repeat the UUIDs of its parent. */
pm_uuid pm_uuid_new(void);
uint64_t pm_random(void);
