#include "engine/io/codec/snappy.h"

#include <dlfcn.h>
#include <pthread.h>

/* A self-contained build has them linked in. */
#pragma weak snappy_compress
#pragma weak snappy_uncompress
#pragma weak snappy_max_compressed_length
#pragma weak snappy_uncompressed_length

pm_snappy_library pm_snappy;
static bool ready;

static void load(void) {
  void *library =
      snappy_compress != NULL ? NULL : dlopen("libsnappy.so.1", RTLD_NOW | RTLD_NODELETE);
#define FIND(name) \
  ((pm_snappy.name = library != NULL ? dlsym(library, "snappy_" #name) : snappy_##name) != NULL)
  ready = FIND(compress) && FIND(uncompress) && FIND(max_compressed_length) &&
          FIND(uncompressed_length);
}

paimon_status pm_snappy_load(paimon_error *err) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, load);
  return ready ? PAIMON_OK
               : pm_unsupported(err,
                                "libsnappy.so.1 cannot be loaded; install it (libsnappy1v5 on "
                                "Debian and Ubuntu)");
}
