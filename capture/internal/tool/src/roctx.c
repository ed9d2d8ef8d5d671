// The regions that a program marks with roctxProfilerResume and roctxProfilerPause.
// The launcher preloads the library, for callers that link to roctx, and names it
// to rocprofiler-register, for those that look the functions up by roctx's handle.
// Either may call before the runtime has started.
#include "tool.h"

static _Atomic uint64_t last_region;

// split_region makes the rest of an open region a trace of its own.
void split_region(void) {
  uint64_t open = tool.region;
  if (open) atomic_compare_exchange_strong(&tool.region, &open, ++last_region);
}

void close_region(void) { tool.region = 0; }

static int resume(uint64_t thread) {
  (void)thread;
  uint64_t closed = 0;
  atomic_compare_exchange_strong(&tool.region, &closed, ++last_region);
  return 0;
}

// The wait keeps later kernels out of the trace.
static int pause_and_save(uint64_t thread) {
  (void)thread;
  if (atomic_exchange(&tool.region, 0) == 0 || !tool.active) return 0;
  for (struct gpu *gpu = tool.gpus; gpu; gpu = gpu->next) drain(gpu, NULL);
  return 0;
}

EXPORT int roctxProfilerResume(uint64_t thread) { return resume(thread); }
EXPORT int roctxProfilerPause(uint64_t thread) { return pause_and_save(thread); }

EXPORT int rocprofiler_set_api_table(const char *name, uint64_t version, uint64_t instance,
                                     void **tables, uint64_t count) {
  (void)version, (void)instance;
  if (strcmp(name, "roctx") != 0 || count < 2) return 0;
  struct {
    uint64_t size;
    int (*pause)(uint64_t), (*resume)(uint64_t);
  } *control = tables[1];
  if (control->size >= sizeof *control) {
    control->pause = pause_and_save;
    control->resume = resume;
  }
  return 0;
}
