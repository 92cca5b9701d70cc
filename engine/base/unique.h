/* Random names, and the time. */
#pragma once

#include <stdint.h>

typedef struct pm_uuid {
  char text[37];
} pm_uuid;

/* A version 4 UUID. Processes that fork do not repeat each other's. */
pm_uuid pm_uuid_new(void);
uint64_t pm_random(void);
/* Since 1970. */
int64_t pm_now_millis(void);
