/* Writing to the POSIX file system. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/base/unique.h"
#include "engine/io/local.h"

typedef struct local_output {
  pm_output output;
  int descriptor;
  bool finished;
  char path[];
} local_output;

typedef struct path_text {
  char text[PATH_MAX];
} path_text;

/* `path` is shorter than PATH_MAX, since the system has taken it. */
static void parent_of(path_text *out, const char *path) {
  const char *slash = strrchr(path, '/');
  (void)snprintf(out->text, sizeof out->text, "%.*s",
                 slash == NULL || slash == path ? 1 : (int)(slash - path),
                 slash == NULL ? "." : path);
}

static paimon_status sync_parent(const char *path, paimon_error *err) {
  path_text parent;
  parent_of(&parent, path);
  const int descriptor = open(parent.text, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  /* Some file systems cannot sync a directory, and say so with EINVAL. */
  const paimon_status status = descriptor >= 0 && (fsync(descriptor) == 0 || errno == EINVAL)
                                   ? PAIMON_OK
                                   : pm_local_failure("sync", parent.text, err);
  if (descriptor >= 0) {
    close(descriptor);
  }
  return status;
}

static paimon_status make_parents(const char *path, paimon_error *err) {
  path_text folder;
  parent_of(&folder, path);
  const size_t size = strlen(folder.text);
  for (size_t end = 1; end <= size; end++) {
    if (end < size && folder.text[end] != '/') {
      continue;
    }
    struct stat about;
    folder.text[end] = 0;
    if (stat(folder.text, &about) != 0) {
      if (mkdir(folder.text, 0777) != 0 && errno != EEXIST) {
        return pm_local_failure("make the directory", folder.text, err);
      }
      PM_TRY(sync_parent(folder.text, err));
    }
    folder.text[end] = '/';
  }
  return PAIMON_OK;
}

static paimon_status already_there(const char *path, paimon_error *err) {
  return pm_fail(err, PAIMON_EXISTS, "'%s' exists already", path);
}

static paimon_status open_new(int *out, const char *path, paimon_error *err) {
  enum { ATTEMPTS = 4 }; /* Expiry removes directories that it finds empty. */
  for (int attempt = 1;; attempt++) {
    *out = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (*out >= 0) {
      return PAIMON_OK;
    }
    if (errno != ENOENT || attempt == ATTEMPTS) {
      return errno == EEXIST ? already_there(path, err) : pm_local_failure("create", path, err);
    }
    PM_TRY(make_parents(path, err));
  }
}

static paimon_status write_all(int descriptor, const char *path, pm_slice bytes,
                               paimon_error *err) {
  for (size_t done = 0; done < bytes.size;) {
    const ssize_t written = write(descriptor, bytes.data + done, bytes.size - done);
    if (written < 0 && errno != EINTR) {
      return pm_local_failure("write", path, err);
    }
    done += written < 0 ? 0 : (size_t)written;
  }
  return PAIMON_OK;
}

/* Closes the file in any case, and returns the first failure. */
static paimon_status close_file(int descriptor, const char *path, bool durable,
                                paimon_status status, paimon_error *err) {
  if (status == PAIMON_OK && durable && fsync(descriptor) != 0) {
    status = pm_local_failure("sync", path, err);
  }
  if (close(descriptor) != 0 && errno != EINTR && status == PAIMON_OK) {
    status = pm_local_failure("write", path, err);
  }
  return status;
}

static paimon_status output_write(pm_output *output, pm_slice bytes, paimon_error *err) {
  const local_output *local = (local_output *)output;
  return write_all(local->descriptor, local->path, bytes, err);
}

static paimon_status output_finish(pm_output *output, paimon_error *err) {
  local_output *local = (local_output *)output;
  const int descriptor = local->descriptor;
  local->descriptor = -1;
  PM_TRY(close_file(descriptor, local->path, true, PAIMON_OK, err));
  PM_TRY(sync_parent(local->path, err));
  local->finished = true;
  return PAIMON_OK;
}

static void output_free(pm_output *output) {
  local_output *local = (local_output *)output;
  if (local->descriptor >= 0) {
    close(local->descriptor);
  }
  if (!local->finished) {
    unlink(local->path);
  }
  free(local);
}

paimon_status pm_local_create(pm_output **out, const pm_fs *fs, const char *path,
                              paimon_error *err) {
  (void)fs;
  *out = NULL;
  const size_t size = strlen(path) + 1;
  local_output *local = calloc(1, sizeof *local + size);
  PM_ALLOCATED(local);
  const paimon_status status = open_new(&local->descriptor, path, err);
  if (status != PAIMON_OK) {
    free(local);
    return status;
  }
  memcpy(local->path, path, size);
  local->output = (pm_output){output_write, output_finish, output_free};
  *out = &local->output;
  return PAIMON_OK;
}

/* Writes a file beside `path`. Its name starts with a dot, so that Java's listings pass it over,
 * and has the word "draft", so that it is not taken for one that Java is about to rename. */
static paimon_status write_draft(path_text *draft, const char *path, pm_slice bytes, bool durable,
                                 paimon_error *err) {
  const char *slash = strrchr(path, '/');
  const int folder = slash == NULL ? 0 : (int)(slash + 1 - path);
  if (snprintf(draft->text, sizeof draft->text, "%.*s.%s.%s.draft.tmp", folder, path, path + folder,
               pm_uuid_new().text) >= (int)sizeof draft->text) {
    return pm_fail(err, PAIMON_IO, "cannot create '%s': the path is too long", path);
  }
  int descriptor;
  PM_TRY(open_new(&descriptor, draft->text, err));
  const paimon_status status =
      close_file(descriptor, path, durable, write_all(descriptor, path, bytes, err), err);
  if (status != PAIMON_OK) {
    unlink(draft->text);
  }
  return status;
}

paimon_status pm_local_publish(bool *uncertain, const pm_fs *fs, const char *path, pm_slice bytes,
                               paimon_error *err) {
  (void)fs;
  path_text draft;
  *uncertain = false;
  PM_TRY(write_draft(&draft, path, bytes, true, err));
  int result = link(draft.text, path);
  if (result != 0 && (errno == EPERM || errno == EOPNOTSUPP || errno == ENOSYS)) {
    result = renameat2(AT_FDCWD, draft.text, AT_FDCWD, path, RENAME_NOREPLACE);
  }
  paimon_status status = PAIMON_OK;
  if (result != 0) {
    status = errno == EEXIST ? already_there(path, err) : pm_local_failure("publish", path, err);
  }
  /* Over NFS a link whose reply was lost is made again, and then seems to have failed. */
  struct stat about;
  if (status != PAIMON_OK && stat(draft.text, &about) == 0 && about.st_nlink > 1) {
    status = PAIMON_OK;
  }
  unlink(draft.text);
  if (status == PAIMON_OK) {
    status = sync_parent(path, err);
  }
  *uncertain = status != PAIMON_OK && status != PAIMON_EXISTS;
  return status;
}

paimon_status pm_local_replace(const pm_fs *fs, const char *path, pm_slice bytes, bool durable,
                               paimon_error *err) {
  (void)fs;
  path_text draft;
  PM_TRY(write_draft(&draft, path, bytes, durable, err));
  if (rename(draft.text, path) != 0) {
    const paimon_status status = pm_local_failure("replace", path, err);
    unlink(draft.text);
    return status;
  }
  return durable ? sync_parent(path, err) : PAIMON_OK;
}

paimon_status pm_local_remove(const pm_fs *fs, const char *path, paimon_error *err) {
  (void)fs;
  return remove(path) == 0 || errno == ENOENT ? PAIMON_OK : pm_local_failure("remove", path, err);
}
