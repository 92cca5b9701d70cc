#include "engine/io/codec/snappy.h"

#include "engine/base/os/system.h"
#include "engine/base/os/thread.h"

/* These are NULL unless the library is linked in, as it is in a self-contained build. */
#pragma weak snappy_compress
#pragma weak snappy_uncompress
#pragma weak snappy_max_compressed_length
#pragma weak snappy_uncompressed_length

pm_snappy_library pm_snappy;
static bool ready;

static void load(void) {
  void *library = snappy_compress != NULL ? NULL : pm_library_load(PM_LIBRARY_SNAPPY);
#define FIND(name)   \
  ((pm_snappy.name = \
        library != NULL ? pm_library_function(library, "snappy_" #name) : snappy_##name) != NULL)
  ready = FIND(compress) && FIND(uncompress) && FIND(max_compressed_length) &&
          FIND(uncompressed_length);
}

paimon_status pm_snappy_load(paimon_error *err) {
  static pm_once once = PM_ONCE_INIT;
  pm_run_once(&once, load);
  return ready ? PAIMON_OK
               : pm_unsupported(err,
                                "libsnappy.so.1 cannot be loaded; install it (libsnappy1v5 on "
                                "Debian and Ubuntu)");
}
