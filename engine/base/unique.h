/* Random numbers and names. */
#pragma once

#include "engine/base/os/system.h"

typedef struct pm_uuid {
  char text[37];
} pm_uuid;

/* A version 4 UUID. The child of a fork() does not repeat those of its parent. */
pm_uuid pm_uuid_new(void);
uint64_t pm_random(void);
