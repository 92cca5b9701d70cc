/* Frees Arrow capsules and checks for Ctrl-C, for the Python package. ctypes cannot do these
 * safely, since both may be needed when Python code must not run: while an exception is being
 * raised, on a thread that Python did not start, or at shutdown.
 *
 * It uses CPython's stable ABI alone, declared here, so one build serves every version and needs no
 * Python.h. The interpreter that loads it supplies the symbols. */
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "paimonlite/paimon_base.h"

typedef struct PyObject PyObject;

PyObject *PyCapsule_New(void *pointer, const char *name, void (*destructor)(PyObject *));
void *PyCapsule_GetPointer(PyObject *capsule, const char *name);
PyObject *PyErr_NoMemory(void);
int PyErr_CheckSignals(void);
void PyErr_Fetch(PyObject **type, PyObject **value, PyObject **traceback);
void PyErr_Restore(PyObject *type, PyObject *value, PyObject *traceback);
int Py_AddPendingCall(int (*function)(void *), void *argument);
int Py_IsInitialized(void);
int PyGILState_Ensure(void);
void PyGILState_Release(int state);

/* These make Arrow PyCapsules that hold a zeroed struct. Call them with the GIL. */
PAIMON_API PyObject *paimon_python_schema_capsule(void);
PAIMON_API PyObject *paimon_python_stream_capsule(void);
/* An interrupt callback: whether a signal handler has raised an exception, as on Ctrl-C. Python
 * raises it again once it regains control. Call it on any thread, with the GIL or without. */
PAIMON_API bool paimon_python_interrupted(void *unused);

/* ---- Capsules. A consumer that takes the content leaves `release` NULL. ---- */

static const char schema_name[] = "arrow_schema";
static const char stream_name[] = "arrow_array_stream";

static void destroy_schema(PyObject *capsule) {
  struct ArrowSchema *schema = PyCapsule_GetPointer(capsule, schema_name);
  if (schema != NULL && schema->release != NULL) {
    schema->release(schema);
  }
  free(schema);
}

static void destroy_stream(PyObject *capsule) {
  struct ArrowArrayStream *stream = PyCapsule_GetPointer(capsule, stream_name);
  if (stream != NULL && stream->release != NULL) {
    stream->release(stream);
  }
  free(stream);
}

static PyObject *new_capsule(size_t size, const char *name, void (*destroy)(PyObject *)) {
  void *content = calloc(1, size);
  PyObject *capsule = content == NULL ? PyErr_NoMemory() : PyCapsule_New(content, name, destroy);
  if (capsule == NULL) {
    free(content);
  }
  return capsule;
}

PyObject *paimon_python_schema_capsule(void) {
  return new_capsule(sizeof(struct ArrowSchema), schema_name, destroy_schema);
}

PyObject *paimon_python_stream_capsule(void) {
  return new_capsule(sizeof(struct ArrowArrayStream), stream_name, destroy_stream);
}

/* ---- Signals. Only the main thread handles them, and only it uses these variables. ---- */

static struct { PyObject *type, *value, *traceback; } raised;
static int64_t next_check_millis;

static int raise_again(void *unused) {
  (void)unused;
  PyErr_Restore(raised.type, raised.value, raised.traceback);
  memset(&raised, 0, sizeof raised);
  return -1;
}

/* Taking the GIL from a busy thread costs milliseconds, so it is done seldom. */
static bool check_is_due(void) {
  enum { INTERVAL_MILLIS = 50 };
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  const int64_t millis = (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
  if (millis < next_check_millis) {
    return false;
  }
  next_check_millis = millis + INTERVAL_MILLIS;
  return true;
}

static bool on_main_thread(void) {
  static _Thread_local bool known; /* Cache only a yes: fork() can make a thread the main one. */
  return known || (known = syscall(SYS_gettid) == getpid());
}

bool paimon_python_interrupted(void *unused) {
  (void)unused;
  if (!on_main_thread()) {
    return false;
  }
  if (raised.type == NULL && check_is_due() && Py_IsInitialized()) {
    const int state = PyGILState_Ensure();
    if (PyErr_CheckSignals() != 0) {
      PyErr_Fetch(&raised.type, &raised.value, &raised.traceback);
      if (Py_AddPendingCall(raise_again, NULL) != 0) {
        memset(&raised, 0, sizeof raised); /* The user gets the read's own error instead. */
        PyGILState_Release(state);
        return true;
      }
    }
    PyGILState_Release(state);
  }
  return raised.type != NULL;
}
