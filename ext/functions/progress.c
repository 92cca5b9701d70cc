#include "ext/functions/progress.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { REDRAW_MILLIS = 100, BAR_WIDTH = 30, LINE_WIDTH = 60 };

bool progress_by_default(void) {
  return strcmp(program_invocation_short_name, "sqlite3") == 0 && isatty(STDERR_FILENO);
}

void progress_show(progress_bar *bar, const char *stage, size_t done, size_t total) {
  struct timespec clock;
  clock_gettime(CLOCK_MONOTONIC, &clock);
  const int64_t now = clock.tv_sec * 1000 + clock.tv_nsec / 1000000;
  if (bar->due_millis == 0) {
    bar->due_millis = now + REDRAW_MILLIS;
  }
  if (now < bar->due_millis || done >= total) {
    return;
  }
  char filled[BAR_WIDTH + 1] = {0};
  memset(filled, '#', BAR_WIDTH * done / total);
  (void)fprintf(stderr, "\r%-20s [%-*s] %3zu%%", stage, BAR_WIDTH, filled, 100 * done / total);
  *bar = (progress_bar){now + REDRAW_MILLIS, true};
}

void progress_erase(progress_bar *bar) {
  if (bar->drawn) {
    (void)fprintf(stderr, "\r%*s\r", LINE_WIDTH, "");
  }
  *bar = (progress_bar){0};
}
