// A small HSA program, for a machine that may have no other. It calls the runtime's
// exported functions, so it meets the tool's hooks as any program does.
#include "tool.h"

enum {
  PROFILE_BASE = 0,
  ROUNDING_DEFAULT = 0,
  SYMBOL_KERNEL_OBJECT = 22,
  RING_SIZE = 64,
  WORKGROUP = 256,
  WORKGROUPS = 4096, // several for each CU of the largest GPU
};

static struct {
  status (*create_reader)(int file, handle *);
  status (*create_executable)(uint32_t profile, uint32_t rounding, const char *, handle *);
  status (*load)(handle executable, handle agent, handle reader, const char *, handle *);
  status (*freeze)(handle, const char *);
  status (*find_symbol)(handle executable, const char *, const handle *agent, handle *);
  queue_creator *create_queue;
} api;

// load_kernel returns 0 if the runtime does not take the file for this GPU.
static uint64_t load_kernel(handle agent, const char *path) {
  handle reader, executable, symbol;
  uint64_t kernel = 0;
  if (api.create_reader(open(path, O_CLOEXEC), &reader) == HSA_SUCCESS &&
      api.create_executable(PROFILE_BASE, ROUNDING_DEFAULT, NULL, &executable) == HSA_SUCCESS &&
      api.load(executable, agent, reader, NULL, NULL) == HSA_SUCCESS &&
      api.freeze(executable, NULL) == HSA_SUCCESS &&
      api.find_symbol(executable, "selftest.kd", &agent, &symbol) == HSA_SUCCESS) {
    hsa.symbol_get_info(symbol, SYMBOL_KERNEL_OBJECT, &kernel);
  }
  return kernel;
}

static void test_gpu(handle agent, const char *paths) {
  uint64_t kernel = 0;
  char *list = strdup(paths);
  for (char *rest = list; rest && !kernel;) kernel = load_kernel(agent, strsep(&rest, ":"));
  free(list);

  struct hsa_queue *queue;
  struct packet packet = {.dispatch = {PACKET_DISPATCH | PACKET_SYSTEM_FENCES,
                                       1,
                                       {WORKGROUP, 1, 1},
                                       {WORKGROUP * WORKGROUPS, 1, 1},
                                       .kernel_object = kernel}};
  if (!succeeded(kernel ? HSA_SUCCESS : HSA_ERROR, agent, "load a test kernel for this GPU") ||
      !succeeded(api.create_queue(agent, RING_SIZE, QUEUE_MULTI_PRODUCER, NULL, NULL, UINT32_MAX,
                                  UINT32_MAX, &queue),
                 agent, "create a queue") ||
      !succeeded(hsa.signal_create(0, 0, NULL, &packet.completion), agent, "create a signal")) {
    return;
  }
  for (uint64_t launch = 0; launch <= tool.settings->spare_launches; launch++) {
    hsa.signal_store(packet.completion, 1);
    submit(queue, packet);
    for (struct pause pause = {0}; hsa.signal_load(packet.completion) > 0;)
      pause_and_get_elapsed_ms(&pause);
  }
}

// run_selftest launches, on each GPU that can be traced, the first of the code
// objects that it takes. Colons separate their paths.
void run_selftest(void *runtime, const char *paths) {
  api.create_reader = dlsym(runtime, "hsa_code_object_reader_create_from_file");
  api.create_executable = dlsym(runtime, "hsa_executable_create_alt");
  api.load = dlsym(runtime, "hsa_executable_load_agent_code_object");
  api.freeze = dlsym(runtime, "hsa_executable_freeze");
  api.find_symbol = dlsym(runtime, "hsa_executable_get_symbol_by_name");
  api.create_queue = dlsym(runtime, "hsa_queue_create");
  for (struct gpu *gpu = tool.gpus; gpu; gpu = gpu->next) {
    if (gpu->ready) test_gpu(gpu->agent, paths);
  }
}
