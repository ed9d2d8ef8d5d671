// An HSA program that does what its arguments say, one command after another.
// The commands are at the end of this file.
#include <dlfcn.h>
#include <fcntl.h>
#include <hsa/hsa.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define CHECK(call) check(call, #call)

static struct lane {
  hsa_queue_t *queue;
  hsa_agent_t agent;
  hsa_signal_t pending; // counts the dispatches that have not completed
} lanes[16], *lane;
static hsa_agent_t gpus[8], gpu;
static hsa_executable_t executables[256];
static hsa_signal_t latch;
static int lane_count, gpu_count, executable_count;
static char **arguments;
static void *kernel_arguments, *roctx = RTLD_DEFAULT;

static void check(hsa_status_t status, const char *call) {
  if (status == HSA_STATUS_SUCCESS) return;
  fprintf(stderr, "app: %s: status %#x\n", call, status);
  _exit(98);
}

static const char *text(void) { return *arguments++; }
static int number(void) { return (int)strtol(text(), NULL, 10); }

static hsa_status_t visit_agent(hsa_agent_t agent, void *unused) {
  hsa_device_type_t type;
  CHECK(hsa_agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type));
  if (type == HSA_DEVICE_TYPE_GPU) gpus[gpu_count++] = agent;
  return HSA_STATUS_SUCCESS;
}

static void init(void) {
  lane_count = gpu_count = executable_count = 0;
  CHECK(hsa_init());
  CHECK(hsa_iterate_agents(visit_agent, NULL));
  CHECK(hsa_signal_create(1, 0, NULL, &latch));
  gpu = gpus[0];
}

static void load(void) {
  int file = open(text(), O_RDONLY);
  hsa_code_object_reader_t reader;
  hsa_executable_t *executable = &executables[executable_count++];
  CHECK(hsa_code_object_reader_create_from_file(file, &reader));
  CHECK(hsa_executable_create_alt(HSA_PROFILE_BASE, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, NULL,
                                  executable));
  CHECK(hsa_executable_load_agent_code_object(*executable, gpu, reader, NULL, NULL));
  CHECK(hsa_executable_freeze(*executable, NULL));
  CHECK(hsa_code_object_reader_destroy(reader));
  close(file);
}

static void create_queue(void) {
  lane = &lanes[lane_count++];
  lane->agent = gpu;
  CHECK(hsa_queue_create(gpu, (uint32_t)number(), HSA_QUEUE_TYPE_MULTI, NULL, NULL, UINT32_MAX,
                         UINT32_MAX, &lane->queue));
  CHECK(hsa_signal_create(0, 0, NULL, &lane->pending));
}

static hsa_signal_value_t enqueue(hsa_queue_t *queue, const void *packet) {
  uint64_t index = hsa_queue_add_write_index_scacq_screl(queue, 1);
  while (index - hsa_queue_load_read_index_scacquire(queue) >= queue->size) usleep(100);
  uint32_t *slot = (uint32_t *)queue->base_address + (index & (queue->size - 1)) * 16;
  memcpy(slot + 1, (const uint32_t *)packet + 1, 60);
  __atomic_store_n(slot, *(const uint32_t *)packet, __ATOMIC_RELEASE);
  return (hsa_signal_value_t)index;
}

static void submit(hsa_queue_t *queue, const void *packet) {
  hsa_signal_store_screlease(queue->doorbell_signal, enqueue(queue, packet));
}

// dispatch_of uses the kernel from the newest executable that has it.
static hsa_kernel_dispatch_packet_t dispatch_of(const struct lane *on, const char *kernel) {
  hsa_kernel_dispatch_packet_t packet = {
      .header = HSA_PACKET_TYPE_KERNEL_DISPATCH | 0x1400,
      .setup = 3,
      .workgroup_size_x = 64,
      .workgroup_size_y = 2,
      .workgroup_size_z = 1,
      .grid_size_x = 4096,
      .grid_size_y = 6,
      .grid_size_z = 5,
      .private_segment_size = 16,
      .group_segment_size = 512,
      .kernarg_address = kernel_arguments,
  };
  char name[256];
  snprintf(name, sizeof name, "%s.kd", kernel);
  hsa_executable_symbol_t symbol;
  hsa_status_t status = HSA_STATUS_ERROR_INVALID_SYMBOL_NAME;
  for (int i = executable_count - 1; i >= 0 && status != HSA_STATUS_SUCCESS; i--) {
    status = hsa_executable_get_symbol_by_name(executables[i], name, &on->agent, &symbol);
  }
  CHECK(status);
  CHECK(hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT,
                                       &packet.kernel_object));
  return packet;
}

static const char *kernel_name;
static int launch_count;

static void *launch_on(void *data) {
  struct lane *on = data;
  hsa_kernel_dispatch_packet_t packet = dispatch_of(on, kernel_name);
  packet.completion_signal = on->pending;
  hsa_signal_add_screlease(on->pending, launch_count);
  for (int i = 0; i < launch_count; i++) submit(on->queue, &packet);
  return NULL;
}

static void launch(void) {
  kernel_name = text();
  launch_count = number();
  launch_on(lane);
}

static void launch_everywhere(void) {
  kernel_name = text();
  launch_count = number();
  pthread_t threads[16];
  int count = lane_count;
  for (int i = 0; i < count; i++) pthread_create(&threads[i], NULL, launch_on, &lanes[i]);
  for (int i = 0; i < count; i++) pthread_join(threads[i], NULL);
}

static void wait_until_zero(hsa_signal_t signal) {
  while (hsa_signal_wait_scacquire(signal, HSA_SIGNAL_CONDITION_EQ, 0, UINT64_MAX,
                                   HSA_WAIT_STATE_BLOCKED)) {
  }
}

static void wait_for_all(void) {
  for (int i = 0; i < lane_count; i++) wait_until_zero(lanes[i].pending);
}

static void barrier(hsa_signal_t wait, hsa_signal_t completion) {
  submit(lane->queue, &(hsa_barrier_and_packet_t){.header = HSA_PACKET_TYPE_BARRIER_AND | 0x100,
                                                  .dep_signal = {wait},
                                                  .completion_signal = completion});
}

static void hold(void) { barrier(latch, (hsa_signal_t){0}); }
static void release(void) { barrier((hsa_signal_t){0}, latch); }

// ring_backwards does what two threads may do to a queue that they share: the
// one with the earlier packet rings last.
static void ring_backwards(void) {
  hsa_barrier_and_packet_t packet = {.header = HSA_PACKET_TYPE_BARRIER_AND,
                                     .completion_signal = lane->pending};
  hsa_signal_add_screlease(lane->pending, 2);
  hsa_signal_value_t earlier = enqueue(lane->queue, &packet);
  submit(lane->queue, &packet);
  hsa_signal_store_screlease(lane->queue->doorbell_signal, earlier);
}

static void set_arguments(void) {
  kernel_arguments = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  strcpy(kernel_arguments, text());
}

static void hide_arguments(void) { mprotect(kernel_arguments, 4096, PROT_NONE); }

static void open_roctx(void) { roctx = dlopen(text(), RTLD_NOW); }
static void call_roctx(const char *name) { ((int (*)(uint64_t))dlsym(roctx, name))(0); }
static void resume_profiler(void) { call_roctx("roctxProfilerResume"); }
static void pause_profiler(void) { call_roctx("roctxProfilerPause"); }

// time_launches prints the least nanoseconds per launch of several rounds. The
// queue is held meanwhile, so that the simulated GPU stays out of the way.
static void time_launches(void) {
  hsa_kernel_dispatch_packet_t packet = dispatch_of(lane, text());
  uint32_t count = lane->queue->size / 2;
  double best = 1e9;
  for (int round = number(); round > 0; round--) {
    hsa_signal_store_screlease(latch, 1);
    hsa_signal_store_screlease(lane->pending, 1);
    hold();
    struct timespec from, to;
    clock_gettime(CLOCK_MONOTONIC, &from);
    for (uint32_t i = 0; i < count; i++) submit(lane->queue, &packet);
    clock_gettime(CLOCK_MONOTONIC, &to);
    double each =
        (double)((to.tv_sec - from.tv_sec) * 1000000000 + to.tv_nsec - from.tv_nsec) / count;
    if (each < best) best = each;
    barrier((hsa_signal_t){0}, lane->pending);
    hsa_signal_store_screlease(latch, 0);
    wait_until_zero(lane->pending);
  }
  printf("%.1f\n", best);
}

static void fork_and_exit(void) {
  if (fork() == 0) exit(0);
  int status;
  wait(&status);
  CHECK(status ? HSA_STATUS_ERROR : HSA_STATUS_SUCCESS);
}

static void crash(void) {
  prctl(PR_SET_DUMPABLE, 0);
  raise(SIGSEGV);
}

static void shut_down(void) { CHECK(hsa_shut_down()); }
static void choose_gpu(void) { gpu = gpus[number()]; }
static void choose_queue(void) { lane = &lanes[number()]; }
static void unload(void) { CHECK(hsa_executable_destroy(executables[--executable_count])); }
static void destroy_queue(void) { CHECK(hsa_queue_destroy(lanes[--lane_count].queue)); }
static void quit(void) { _exit(number()); }
static void say(void) { puts(text()); }
static void await_input(void) { (void)getchar(); }

static const struct command {
  const char *name;
  void (*run)(void);
} commands[] = {
    {"init", init},
    {"shutdown", shut_down},
    {"gpu", choose_gpu},               // INDEX: for later loads and queues
    {"load", load},                    // FILE
    {"unload", unload},                // the newest executable
    {"queue", create_queue},           // SLOTS
    {"use", choose_queue},             // INDEX
    {"destroy", destroy_queue},        // the newest queue
    {"launch", launch},                // KERNEL COUNT
    {"everywhere", launch_everywhere}, // KERNEL COUNT: on all queues at once
    {"time", time_launches},           // KERNEL ROUNDS
    {"hold", hold},                    // stall this queue until another gets to "release"
    {"release", release},
    {"backwards", ring_backwards},
    {"arguments", set_arguments}, // TEXT: the bytes that later launches get
    {"hide", hide_arguments},     // as in GPU memory that the CPU cannot read
    {"roctx", open_roctx},        // FILE: call that library through its handle, as ctypes does
    {"resume", resume_profiler},
    {"pause", pause_profiler},
    {"wait", wait_for_all},
    {"fork", fork_and_exit},
    {"quit", quit}, // STATUS: without running exit functions
    {"crash", crash},
    {"say", say}, // WORD
    {"input", await_input},
    {NULL, NULL},
};

int main(int count, char **values) {
  setlinebuf(stdout);
  for (arguments = values + 1; *arguments;) {
    const char *name = text();
    const struct command *command = commands;
    while (command->name && strcmp(command->name, name) != 0) command++;
    if (!command->name) return 97;
    command->run();
  }
  return 0;
}
