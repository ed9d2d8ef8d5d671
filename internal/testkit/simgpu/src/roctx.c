// A stand-in for the roctx library and rocprofiler-register together. Its
// functions jump through a table, which it first offers to the library that
// ROCPROFILER_REGISTER_LIBRARY names.
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>

static int nothing(uint64_t thread) { return 0; }

static struct {
  uint64_t size;
  int (*pause)(uint64_t), (*resume)(uint64_t);
} control = {sizeof control, nothing, nothing};

__attribute__((constructor)) static void offer_tables(void) {
  const char *path = getenv("ROCPROFILER_REGISTER_LIBRARY");
  if (!path) return;
  int (*offer)(const char *, uint64_t, uint64_t, void **, uint64_t) =
      dlsym(dlopen(path, RTLD_LAZY | RTLD_GLOBAL), "rocprofiler_set_api_table");
  uint64_t empty = sizeof empty;
  if (!offer || offer("hip", 0, 0, (void *[]){&empty}, 1) != 0 ||
      offer("roctx", 0, 0, (void *[]){&empty, &control, &empty}, 3) != 0) {
    abort();
  }
}

int roctxProfilerPause(uint64_t thread) { return control.pause(thread); }
int roctxProfilerResume(uint64_t thread) { return control.resume(thread); }
