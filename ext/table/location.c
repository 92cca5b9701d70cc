#include "ext/table/location.h"

#include "paimonlite/paimon_catalog.h"
#include "paimonlite/sys/definition.h"
#include "paimonlite/sys/os.h"

paimon_status resolve_location(char **out, const char *given, const char *database_file,
                               paimon_error *err) {
  const char *home = getenv("HOME");
  const char *slash = database_file == NULL ? NULL : strrchr(database_file, '/');
  const char *path = strncmp(given, "file:", 5) == 0 && given[5] != '/' ? given + 5 : given;
  if (path[0] == 0) {
    return fail(err, PAIMON_INVALID, "the path is empty");
  }
  const char *host = strstr(path, "://");
  if (host != NULL && strchr(host, '@') != NULL && host[3 + strcspn(host + 3, ":@/")] != '/' &&
      !paimon_is_catalog_url(path)) {
    return fail(err, PAIMON_INVALID, "a URL may not hold credentials; set them with paimon_config");
  }
  if (paimon_os_is_absolute(path) || strncmp(path, "file:", 5) == 0 ||
      strstr(path, "://") != NULL) {
    *out = sqlite3_mprintf("%s", path);
  } else if (path[0] == '~') {
    if (home == NULL || home[0] == 0 || (path[1] != 0 && path[1] != '/')) {
      return fail(err, PAIMON_INVALID,
                  "cannot resolve '%s': only ~/ is expanded, and only if HOME is set; give the "
                  "whole path, or './%s' if the ~ is part of a name",
                  given, path);
    }
    *out = sqlite3_mprintf("%s%s", home, path + 1);
  } else if (slash != NULL) {
    *out = sqlite3_mprintf("%.*s/%s", (int)(slash - database_file), database_file, path);
  } else {
    char *here;
    if (paimon_os_working_directory(&here, err) != PAIMON_OK) {
      return fail(err, PAIMON_IO, "cannot resolve '%s': there is no working directory", given);
    }
    *out = sqlite3_mprintf("%s/%s", here, path);
    free(here);
  }
  ALLOCATED(*out);
  return PAIMON_OK;
}

char *real_directory(const char *given) {
  char *resolved = paimon_os_is_absolute(given) ? paimon_os_real_path(given) : NULL;
  return resolved != NULL ? resolved : strdup(given);
}

bool same_directory(const paimon_table *a, const paimon_table *b) {
  if (strcmp(paimon_table_directory(a), paimon_table_directory(b)) == 0) {
    return true;
  }
  char *names[] = {real_directory(paimon_table_directory(a)),
                   real_directory(paimon_table_directory(b))};
  const bool same = names[0] == NULL || names[1] == NULL || strcmp(names[0], names[1]) == 0;
  free(names[0]);
  free(names[1]);
  return same;
}
