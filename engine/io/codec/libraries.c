#include "engine/io/codec/libraries.h"

#include "engine/base/os/system.h"
#include "engine/base/os/thread.h"

/* A weak function is NULL unless its library is linked in, as in the self-contained build. */
#define DECLARE_WEAK(codec, function) extern __typeof__(function)(function) __attribute__((weak));
PM_CODEC_FUNCTIONS(DECLARE_WEAK)

pm_codec_functions pm_codecs;

typedef struct lazy_library {
  pm_codec codec;
  pm_library library;
  const char *package; /* On Debian and Ubuntu. */
  bool ready;
} lazy_library;

static lazy_library snappy = {PM_CODEC_SNAPPY, PM_LIBRARY_SNAPPY, "libsnappy1v5", false};
static lazy_library bzip2 = {PM_CODEC_BZIP2, PM_LIBRARY_BZIP2, "libbz2-1.0", false};
static lazy_library xz = {PM_CODEC_XZ, PM_LIBRARY_XZ, "liblzma5", false};

static void *find(lazy_library *lazy, void *linked_in, const char *name) {
  void *loaded = linked_in == NULL ? pm_library_load(lazy->library) : NULL;
  void *function = loaded != NULL ? pm_library_function(loaded, name) : linked_in;
  lazy->ready &= function != NULL;
  return function;
}

static void load(lazy_library *lazy) {
  lazy->ready = true;
#define FIND(its_codec, function)                         \
  if (lazy->codec == (its_codec)) {                       \
    pm_codecs.function = find(lazy, function, #function); \
  }
  PM_CODEC_FUNCTIONS(FIND)
}

static void load_snappy(void) {
  load(&snappy);
}

static void load_rare_ones(void) {
  load(&bzip2);
  load(&xz);
}

paimon_status pm_codec_need_library(pm_codec codec, paimon_error *err) {
  static pm_once snappy_once = PM_ONCE_INIT;
  static pm_once rare_once = PM_ONCE_INIT;
  const lazy_library *lazy = &snappy;
  if (codec == PM_CODEC_SNAPPY) {
    pm_run_once(&snappy_once, load_snappy);
  } else if (codec == PM_CODEC_BZIP2 || codec == PM_CODEC_XZ) {
    pm_run_once(&rare_once, load_rare_ones);
    lazy = codec == PM_CODEC_XZ ? &xz : &bzip2;
  } else {
    return PAIMON_OK;
  }
  return lazy->ready
             ? PAIMON_OK
             : pm_unsupported(err, "%s cannot be loaded; install it (%s on Debian and Ubuntu)",
                              pm_library_name(lazy->library), lazy->package);
}
