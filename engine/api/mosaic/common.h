/* What the public reader and writer (engine/include/paimonlite/paimon_mosaic.h) share. */
#pragma once

#include "engine/format/mosaic/footer.h"
#include "paimonlite/paimon_mosaic.h"

struct paimon_mosaic_groups {
  const pm_mosaic_schema *schema;
  const pm_mosaic_group *items;
  size_t count;
};

/* The outcome of a callback that was to `verb`. */
paimon_status pm_mosaic_callback_status(int result, const char *verb, paimon_error *err);
