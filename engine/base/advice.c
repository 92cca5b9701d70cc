#include "engine/base/advice.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>

static const paimon_advice library_advice = {
    .compact = "compact the table",
    .rewrite_table = "read all its rows and overwrite it with them",
    .roll_back_to_tag = "roll back to a tag",
    .rollback_to_snapshot = "a rollback to snapshot %s",
    .open_catalog = "open it as a catalog",
    .settings = "the context's settings",
    .allow_folder = "the setting allow_paths='%s'",
    .time_travel_option = "the option scan.snapshot-id or scan.tag-name",
    .partition_and_history_options =
        "partitions with a filter and history with the options "
        "scan.snapshot-id, scan.tag-name or branch",
    .key_check = "checking for an existing key",
};

static const paimon_advice *_Atomic current = &library_advice;

void paimon_set_advice(const paimon_advice *advice) {
  current = advice;
}

const paimon_advice *pm_advice(void) {
  return current;
}

pm_phrase pm_phrase_with(const char *phrase, const char *value) {
  const char *mark = strstr(phrase, "%s");
  assert(mark != NULL);
  pm_phrase out;
  (void)snprintf(out.text, sizeof out.text, "%.*s%s%s", (int)(mark - phrase), phrase, value,
                 mark + 2);
  return out;
}
