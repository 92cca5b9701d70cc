/* What the linker's --wrap puts in the place of engine functions. Inputs name files and servers, so
 * these keep them to the fixtures and off the network; and they show ASan the inside of arenas. */
#include <pthread.h>

#include "engine/io/http/http.h"
#include "engine/io/storage.h"
#include "test/fuzz/fuzz.h"

#define WRAP(name) __typeof__(name) __wrap_##name, __real_##name
WRAP(pm_fs_resolve);
WRAP(pm_http_send);
WRAP(pm_http_back_off);
WRAP(pm_arena_array);
WRAP(pm_arena_copy);

/* ---- Files ---- */

static paimon_status confine(const pm_fs *fs, const char *path, paimon_error *err) {
  const bool inside =
      strncmp(path, FUZZ_FIXTURES, strlen(FUZZ_FIXTURES)) == 0 && strstr(path, "..") == NULL;
  return fs->remote || inside ? PAIMON_OK : pm_fail(err, PAIMON_NOT_FOUND, "it is no fixture");
}

paimon_status __wrap_pm_fs_resolve(const pm_fs **fs, const char **path, pm_storage *storage,
                                   const char *location, paimon_error *err) {
  PM_TRY(__real_pm_fs_resolve(fs, path, storage, location, err));
  return confine(*fs, *path, err);
}

/* ---- Servers ---- */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pm_slice script;

void fuzz_set_replies(pm_slice replies) {
  pthread_mutex_lock(&lock);
  script = replies;
  pthread_mutex_unlock(&lock);
}

paimon_status __wrap_pm_http_send(pm_http_reply *reply, const pm_http *http,
                                  const pm_http_request *request, paimon_error *err) {
  (void)http;
  pthread_mutex_lock(&lock);
  pm_slice body = fuzz_take(&script, "\n----\n");
  pthread_mutex_unlock(&lock);
  pm_slice headers = fuzz_take(&body, "\n\n");
  int64_t code;
  reply->code = 0;
  reply->uncertain = true;
  if (!pm_parse_int64(&code, fuzz_take(&headers, "\n")) || code < 200 || code > 599 ||
      (request->limit != 0 && code < 300 && body.size > request->limit)) {
    return pm_fail(err, PAIMON_IO, "no usable reply");
  }
  pm_http_reply_release(reply);
  *reply = (pm_http_reply){.code = (int)code, .size = body.size, .uncertain = code >= 500};
  pm_buffer_append(&reply->headers, headers.data, headers.size);
  if (request->to != NULL && code < 300) {
    pm_copy(request->to, body.data, body.size);
  } else {
    pm_buffer_append(&reply->body, body.data, body.size);
  }
  return PAIMON_OK;
}

paimon_status __wrap_pm_http_back_off(const pm_http *http, int64_t failures, paimon_error *err) {
  (void)http;
  return failures < 3 ? PAIMON_OK : pm_fail(err, PAIMON_IO, "no more tries");
}

/* ---- Arenas ---- */

__attribute__((weak)) void __asan_poison_memory_region(const volatile void *start, size_t size);

void *__wrap_pm_arena_array(pm_arena *arena, size_t count, size_t size) {
  uint8_t *items = __real_pm_arena_array(arena, count, size);
  if (items != NULL && __asan_poison_memory_region != NULL) {
    /* The next allocation follows at once, unless the block is full and ASan guards its end. */
    const uint8_t *guard = __real_pm_arena_array(arena, 1, 16);
    __asan_poison_memory_region(items + count * size, -(count * size) % 16);
    __asan_poison_memory_region(guard, guard != NULL ? 16 : 0);
  }
  return items;
}

void *__wrap_pm_arena_copy(pm_arena *arena, const void *data, size_t size) {
  void *copy = __wrap_pm_arena_array(arena, size + 1, 1);
  if (copy != NULL) {
    pm_copy(copy, data, size);
  }
  return copy;
}
