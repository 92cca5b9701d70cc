/* A progress bar on standard error. It appears only once the work has taken a moment. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Start with all zeros. */
typedef struct progress_bar {
  int64_t due_millis;
  bool drawn;
} progress_bar;

void progress_show(progress_bar *bar, const char *stage, size_t done, size_t total);
void progress_erase(progress_bar *bar);
