/* Declares what the public Mosaic reader and writer (paimonlite/paimon_mosaic.h) share. */
#pragma once

#include "engine/format/mosaic/footer.h"
#include "paimonlite/paimon_mosaic.h"

struct paimon_mosaic_groups {
  const pm_mosaic_schema *schema;
  const pm_mosaic_group *items;
  size_t count;
};

/* Turns a callback's result, 0 or an errno value, into a status. `verb` is "read" or "write". */
paimon_status pm_mosaic_callback_status(int result, const char *verb, paimon_error *err);
