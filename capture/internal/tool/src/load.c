// Loading, unloading, exit and fork.
#include "tool.h"

struct tool tool;
struct hsa hsa;
static _Atomic bool finished;

enum table { CORE, AMD };
enum { SUPPORTED_MAJOR = 2, SYSTEM_GET_INFO = 32, CREATE_MANY = 704, CREATE_MANY_STEP = 0x10 };

static const struct entry {
  enum table table;
  uint32_t offset;
  void *saved, *hook;
} entries[] = {
    {CORE, SYSTEM_GET_INFO, &hsa.system_get_info, NULL},
    {CORE, 56, &hsa.iterate_agents, NULL},
    {CORE, 64, &hsa.agent_get_info, NULL},
    {CORE, 72, &hsa.queue_create, hook_queue_create},
    {CORE, 88, &hsa.queue_destroy, hook_queue_destroy},
    {CORE, 184, &hsa.queue_add_write_index, NULL},
    {CORE, 296, &hsa.memory_copy, NULL},
    {CORE, 312, &hsa.signal_create, NULL},
    {CORE, 320, &hsa.signal_destroy, NULL},
    {CORE, 336, &hsa.signal_load, NULL},
    {CORE, 352, &hsa.signal_store, NULL},
    {CORE, 688, &hsa.executable_destroy, hook_executable_destroy},
    {CORE, 704, &hsa.executable_freeze, hook_executable_freeze},
    {CORE, 760, &hsa.symbol_get_info, NULL},
    {CORE, 800, &hsa.get_extension_table, hook_get_extension_table},
    {CORE, 880, &hsa.iterate_isas, NULL},
    {CORE, 888, &hsa.isa_get_info, NULL},
    {CORE, 1000, &hsa.iterate_symbols, NULL},
    {AMD, 32, &hsa.queue_set_profiling, NULL},
    {AMD, 96, &hsa.queue_set_cu_mask, NULL},
    {AMD, 104, &hsa.pool_get_info, NULL},
    {AMD, 112, &hsa.iterate_pools, NULL},
    {AMD, 120, &hsa.pool_allocate, NULL},
    {AMD, 128, &hsa.pool_free, NULL},
    {AMD, 168, &hsa.allow_access, NULL},
    {AMD, 312, &hsa.intercept_create, NULL},
    {AMD, 320, &hsa.intercept_register, NULL},
    {AMD, 328, &hsa.queue_set_priority, NULL},
};
#define ENTRY_COUNT (sizeof entries / sizeof *entries)

// slot returns an entry's place in the table, or null if the table lacks it.
static void **slot(const struct root_table *root, enum table which, uint32_t offset) {
  struct api_table *table = which == CORE ? root->core : root->amd;
  if (table->major != SUPPORTED_MAJOR || offset + sizeof(void *) > table->size) return NULL;
  return (void **)((char *)table + offset);
}

static bool save_entries(const struct root_table *root) {
  for (const struct entry *entry = entries; entry < entries + ENTRY_COUNT; entry++) {
    void **place = slot(root, entry->table, entry->offset);
    if (!place) return false;
    memcpy(entry->saved, place, sizeof *place);
  }
  return hsa.get_extension_table(EXTENSION_LOADER, 1, sizeof hsa.loader, &hsa.loader) ==
         HSA_SUCCESS;
}

static void install_hooks(const struct root_table *root) {
  for (const struct entry *entry = entries; entry < entries + ENTRY_COUNT; entry++) {
    if (entry->hook) *slot(root, entry->table, entry->offset) = entry->hook;
  }
  void **create_many = slot(root, AMD, CREATE_MANY);
  if (create_many && root->amd->step >= CREATE_MANY_STEP) {
    hsa.queue_create_many = *create_many;
    *create_many = hook_queue_create_many;
  }
}

// send_variables tells the launcher of those that are set. Launchers such as
// torchrun set them in their children, where only the tool can see them.
static void send_variables(const char *names) {
  for (uint64_t index = 0; *names; index++, names += strlen(names) + 1) {
    const char *value = getenv(names);
    if (!value) continue;
    link_send((struct message){MESSAGE_VARIABLE, WORDS(index), .bytes = value,
                               .byte_count = strlen(value)},
              NULL);
  }
}

static bool say_hello(const struct root_table *root) {
  void **function = slot(root, CORE, SYSTEM_GET_INFO);
  struct symbol_info runtime = {.file = ""};
  if (function) dladdr(*function, &runtime);
  struct reply reply;
  struct message hello = {MESSAGE_HELLO,
                          WORDS(PROTOCOL_VERSION, (uint64_t)tool.pid, root->version.major,
                                root->core->major, root->core->size, root->amd->major,
                                root->amd->size, root->amd->step),
                          .bytes = runtime.file, .byte_count = strlen(runtime.file)};
  if (!link_send(hello, &reply)) return false;
  tool.settings = (const struct settings *)reply.words;
  tool.aqlprofile_path = reply.bytes;
  send_variables(reply.bytes + strlen(reply.bytes) + 1);
  size_t size = sizeof *tool.shared + tool.settings->kernel_slots * sizeof *tool.shared->kernels;
  void *shared = mmap(NULL, size, PROT_READ_WRITE, MAP_SHARED, reply.descriptor, 0);
  close(reply.descriptor);
  tool.shared = shared;
  return succeeded((intptr_t)shared == -1 ? HSA_OUT_OF_RESOURCES : HSA_SUCCESS, 0,
                   "map the launch counters");
}

static bool attach(const struct root_table *root) {
  if (!say_hello(root)) return false;
  if (!save_entries(root)) {
    note(NOTE_UNSUPPORTED_RUNTIME, 0, 0, NULL);
    return false;
  }
  // aqlprofile keeps the agents of the first initialisation, and would crash.
  if (aqlprofile_was_used()) {
    note(NOTE_REINITIALIZED, 0, 0, NULL);
    return false;
  }
  forget_executables();
  tool.active = true;
  take_inventory();
  install_hooks(root);
  return true;
}

EXPORT bool OnLoad(struct root_table *root, uint64_t version, uint64_t failed_count,
                   const char *const *failed) {
  (void)version, (void)failed_count, (void)failed;
  static bool watching_forks;
  if (!watching_forks) __register_atfork(NULL, NULL, link_close_after_fork, NULL);
  watching_forks = true;

  tool.pid = getpid();
  tool.gpus = NULL;
  finished = false;
  if (!link_open(getenv("ATTCAPTURE_SOCKET"))) return false;
  if (attach(root)) return true;
  link_close();
  return false;
}

// finish saves what is pending and keeps the tool out of aqlprofile from then
// on. The workers go on opening gates, since the program may yet wait for its
// queues.
static void finish(void *unused) {
  (void)unused;
  if (getpid() != tool.pid || finished) return;
  finished = true;
  close_region();
  for (struct gpu *gpu = tool.gpus; gpu; gpu = gpu->next) drain(gpu, NULL);
  tool.active = false;
  for (struct gpu *gpu = tool.gpus; gpu; gpu = gpu->next) {
    pthread_mutex_lock(&gpu->saving);
    pthread_mutex_unlock(&gpu->saving);
  }
  stop_monitor();
}

// Exit functions run in reverse order, so calling this after aqlprofile has
// built its static objects puts finish before their destructors.
void drain_at_exit(void) { __cxa_atexit(finish, NULL, NULL); }

EXPORT void OnUnload(void) {
  if (getpid() != tool.pid) return;
  finish(NULL);
  for (struct gpu *gpu = tool.gpus; gpu; gpu = gpu->next) stop_worker(gpu);
  tool.gpus = NULL;
  link_close();
}

// To question a runtime, the launcher preloads this library into a shell. The
// runtime then loads it as a tool, as it would in any program.
__attribute__((constructor)) static void probe(void) {
  const char *path = getenv("ATTCAPTURE_PROBE");
  if (!path) return;
  void *runtime = dlopen(path, RTLD_NOW);
  status (*init)(void) = runtime ? dlsym(runtime, "hsa_init") : NULL;
  if (!init) {
    dprintf(2, "%s\n", dlerror());
    _exit(1);
  }
  status result = init();
  if (result != HSA_SUCCESS) {
    dprintf(2, "hsa_init failed with status 0x%x\n", result);
    _exit(1);
  }
  for (struct gpu *gpu = tool.gpus; gpu; gpu = gpu->next) prepare_gpu(gpu);
  const char *kernels = getenv("ATTCAPTURE_SELFTEST");
  if (kernels) run_selftest(runtime, kernels);
  _exit(0);
}
