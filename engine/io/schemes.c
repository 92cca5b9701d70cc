#include "engine/io/schemes.h"

#include "engine/io/local.h"
#include "engine/io/s3/s3.h"

const pm_scheme *const pm_schemes[] = {&pm_local_scheme, &pm_s3_schemes[PM_S3_AMAZON],
                                       &pm_s3_schemes[PM_S3_OSS], &pm_s3_schemes[PM_S3_COMPATIBLE],
                                       NULL};

size_t pm_scheme_name_size(const char *text) {
  return strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789+-.");
}

bool pm_scheme_has_name(const pm_scheme *scheme, pm_slice name) {
  const char *const *own = scheme->names;
  while (*own != NULL && !pm_slice_is(name, *own)) {
    own++;
  }
  return *own != NULL;
}

const pm_scheme *pm_scheme_named(pm_slice name) {
  const pm_scheme *const *scheme = pm_schemes;
  while (*scheme != NULL && !pm_scheme_has_name(*scheme, name)) {
    scheme++;
  }
  return *scheme;
}

const pm_scheme *pm_scheme_of(const char *url) {
  const pm_slice name = {(const uint8_t *)url, pm_scheme_name_size(url)};
  return strncmp(url + name.size, "://", 3) == 0 ? pm_scheme_named(name) : NULL;
}

bool pm_schemes_are_aliases(const char *url, const char *other) {
  const pm_scheme *scheme = pm_scheme_of(url);
  return scheme != NULL && (scheme->flags & PM_SCHEME_NAMES_ARE_ALIASES) != 0 &&
         scheme == pm_scheme_of(other);
}

const char *pm_local_path_of(const char *location) {
  if (strncmp(location, "file:///", 8) == 0) {
    return location + strlen("file://");
  }
  if (strncmp(location, "file://localhost/", 17) == 0) {
    return location + strlen("file://localhost");
  }
  if (strncmp(location, "file:", 5) == 0) {
    return location + strlen("file:");
  }
  const size_t size = pm_scheme_name_size(location);
  return size == 0 || strncmp(location + size, "://", 3) != 0 ? location : NULL;
}
