/* The POSIX file system. Files are read with pread: a mapping would turn a file that shrinks, or
 * a failing disk, into a signal in the host. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <xxhash.h>

#include "engine/io/local.h"

typedef struct local_file {
  pm_file file;
  int descriptor;
  char path[];
} local_file;

static bool is_absent(int number) {
  return number == ENOENT || number == ENOTDIR;
}

paimon_status pm_local_failure(const char *action, const char *path, paimon_error *err) {
  const int number = errno;
  char text[128];
  const paimon_status status = is_absent(number) ? PAIMON_NOT_FOUND : PAIMON_IO;
  return pm_fail(err, status, "cannot %s '%s': %s", action, path,
                 strerror_r(number, text, sizeof text));
}

static void local_clear(void *self) {
  close(((const local_file *)self)->descriptor);
}

static paimon_status local_read(pm_file *file, void *to, uint64_t offset, size_t size,
                                paimon_error *err) {
  const local_file *local = (local_file *)file;
  for (size_t done = 0; done < size;) {
    const ssize_t got =
        pread(local->descriptor, (char *)to + done, size - done, (off_t)(offset + done));
    if (got == 0) {
      return pm_fail(err, PAIMON_IO, "'%s' shrank while it was being read", file->path);
    }
    if (got < 0 && errno != EINTR) {
      return pm_local_failure("read", file->path, err);
    }
    done += got < 0 ? 0 : (size_t)got;
  }
  return PAIMON_OK;
}

static void set_identity(uint64_t identity[2], const struct stat *about, const char *path) {
  const int64_t facts[] = {(int64_t)about->st_dev, (int64_t)about->st_ino, about->st_size,
                           about->st_ctim.tv_sec, about->st_ctim.tv_nsec};
  identity[0] = XXH3_64bits(facts, sizeof facts);
  identity[1] = XXH3_64bits(path, strlen(path));
}

paimon_status pm_local_identify(uint64_t identity[2], const char *path) {
  struct stat about;
  if (stat(path, &about) != 0) {
    return is_absent(errno) ? PAIMON_NOT_FOUND : PAIMON_IO;
  }
  set_identity(identity, &about, path);
  return PAIMON_OK;
}

static paimon_status describe(local_file *local, paimon_error *err) {
  struct stat about;
  if (fstat(local->descriptor, &about) != 0) {
    return pm_local_failure("open", local->path, err);
  }
  if (!S_ISREG(about.st_mode)) {
    return pm_fail(err, PAIMON_IO, "cannot open '%s': not a regular file", local->path);
  }
  local->file.size = (uint64_t)about.st_size;
  set_identity(local->file.identity, &about, local->path);
  return PAIMON_OK;
}

/* Without O_NONBLOCK, opening a named pipe would wait for ever. */
enum { READ_FLAGS = O_RDONLY | O_CLOEXEC | O_NONBLOCK };

/* Takes over `descriptor`, which is negative if opening has failed. */
static paimon_status file_of(pm_file **out, int descriptor, const char *path, paimon_error *err) {
  *out = NULL;
  if (descriptor < 0) {
    return pm_local_failure("open", path, err);
  }
  const size_t path_size = strlen(path) + 1;
  local_file *local = pm_object_new(sizeof *local + path_size, local_clear);
  if (local == NULL) {
    close(descriptor);
    return pm_no_memory(err);
  }
  local->file.path = memcpy(local->path, path, path_size);
  local->file.read = local_read;
  local->descriptor = descriptor;
  const paimon_status status = describe(local, err);
  if (status != PAIMON_OK) {
    pm_release(local);
    return status;
  }
  *out = &local->file;
  return PAIMON_OK;
}

static paimon_status local_open(pm_file **out, const pm_fs *fs, const char *path,
                                paimon_error *err) {
  (void)fs;
  return file_of(out, open(path, READ_FLAGS), path, err);
}

paimon_status pm_local_open_without_links(pm_file **out, const char *path, paimon_error *err) {
  const struct open_how how = {.flags = READ_FLAGS, .resolve = RESOLVE_NO_SYMLINKS};
  const int descriptor = (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how);
  /* Linux has had this call since 5.6, and some containers forbid it. */
  if (descriptor < 0 && (errno == ELOOP || errno == ENOSYS || errno == EPERM)) {
    *out = NULL;
    return PAIMON_UNSUPPORTED;
  }
  return file_of(out, descriptor, path, err);
}

static int by_name(const void *a, const void *b) {
  return strcmp(((const pm_directory_entry *)a)->name, ((const pm_directory_entry *)b)->name);
}

static bool is_directory(DIR *directory, const struct dirent *entry) {
  struct stat about;
  if (entry->d_type != DT_UNKNOWN && entry->d_type != DT_LNK) {
    return entry->d_type == DT_DIR;
  }
  return fstatat(dirfd(directory), entry->d_name, &about, 0) == 0 && S_ISDIR(about.st_mode);
}

static paimon_status read_entries(pm_buffer *entries, DIR *directory, pm_arena *arena,
                                  const char *path, paimon_error *err) {
  for (;;) {
    errno = 0;
    const struct dirent *entry = readdir(directory);
    if (entry == NULL) {
      return errno == 0 ? pm_buffer_check(entries, err) : pm_local_failure("list", path, err);
    }
    if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0) {
      const pm_directory_entry kept = {.name = pm_arena_text(arena, entry->d_name),
                                       .is_directory = is_directory(directory, entry)};
      PM_ALLOCATED(kept.name);
      pm_buffer_append(entries, &kept, sizeof kept);
    }
  }
}

static paimon_status local_list(pm_listing *out, const pm_fs *fs, pm_arena *arena, const char *path,
                                paimon_error *err) {
  (void)fs;
  *out = (pm_listing){0};
  DIR *directory = opendir(path);
  if (directory == NULL) {
    return is_absent(errno) ? PAIMON_OK : pm_local_failure("list", path, err);
  }
  pm_buffer entries = {0};
  paimon_status status = read_entries(&entries, directory, arena, path, err);
  closedir(directory);
  if (status == PAIMON_OK) {
    out->entries = pm_arena_copy(arena, entries.data, entries.size);
    if (out->entries == NULL) {
      status = pm_no_memory(err);
    } else {
      out->count = PM_ITEM_COUNT(entries, pm_directory_entry);
      qsort(out->entries, out->count, sizeof *out->entries, by_name);
    }
  }
  pm_buffer_release(&entries);
  return status;
}

static paimon_status local_stat(pm_path_info *out, const pm_fs *fs, const char *path,
                                paimon_error *err) {
  (void)fs;
  struct stat about;
  *out = (pm_path_info){.kind = PM_PATH_ABSENT};
  if (stat(path, &about) != 0) {
    return is_absent(errno) ? PAIMON_OK : pm_local_failure("examine", path, err);
  }
  out->kind = S_ISDIR(about.st_mode) ? PM_PATH_DIRECTORY : PM_PATH_FILE;
  out->size = (uint64_t)about.st_size;
  out->modified_millis = about.st_mtim.tv_sec * 1000 + about.st_mtim.tv_nsec / 1000000;
  return PAIMON_OK;
}

const pm_fs pm_local_fs = {.open = local_open,
                           .list = local_list,
                           .stat = local_stat,
                           .create = pm_local_create,
                           .publish = pm_local_publish,
                           .replace = pm_local_replace,
                           .remove = pm_local_remove};
