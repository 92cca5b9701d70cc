#include "ext/functions/progress.h"

#include "paimonlite/sys/os.h"

#include <stdio.h>
#include <string.h>

enum { REDRAW_MILLIS = 100, BAR_WIDTH = 30, LINE_WIDTH = 60 };

void progress_show(progress_bar *bar, const char *stage, size_t done, size_t total) {
  const int64_t now = paimon_os_steady_micros() / 1000;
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
