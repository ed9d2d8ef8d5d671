// A program with hand-made API tables in place of a runtime. It shows the tool
// what the packaged runtime cannot: batches, hsa_amd_queue_create, other table
// versions, dirty memory and failing calls. Its argument names a scenario, and
// it prints what the tool does.
#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

typedef uint32_t status;
typedef uint64_t handle;
typedef status visitor(handle, void *);
enum { CPU = 1, GPU = 2, RING = 64, KERNELS = 20000, LOAD_BASE = 0x10000000, ERROR = 0x1000 };
enum { EXTENDED = 3 << 16 }; // the header and format of an extended dispatch packet

struct packet {
  uint64_t header, wait, sizes[2], kernel, tag, dependency;
  _Atomic int64_t *completion;
};
typedef void writer(const struct packet *, uint64_t);
struct queue {
  uint64_t type;
  struct packet *ring;
  _Atomic int64_t *doorbell;
  uint32_t size;
  void (*handler)(const struct packet *, uint64_t, uint64_t, void *, writer *);
  void *data;
};
struct descriptor {
  uint16_t version, flags;
  uint32_t engine, bytes, priority;
  void *callback, *data;
  struct queue *queue;
  uint32_t *mask, type, private_size, mask_bits, reserved[9];
};

static struct table {
  uint32_t major, size, step, reserved;
  void *entries[125];
} core = {2, 1016, 0, 0, {0}}, amd = {2, 712, 0x10, 0, {0}};
#define ENTRY(table, offset) (table).entries[((offset) - 16) / 8]

static const char *scenario;
static struct queue *newest;
static _Atomic int64_t doorbell, other_queue;
static uint32_t *control; // the first allocation
static bool traced;       // copies of trace data may fail from now on

static bool is(const char *name) { return strcmp(scenario, name) == 0; }
static status nothing(void) { return 0; }

static status give(void *out, uint64_t value, size_t size) {
  memcpy(out, &value, size);
  return 0;
}

status hsa_agent_get_info(handle agent, uint32_t attribute, void *out) {
  if (attribute == 0) strcpy(out, is("extended") ? "gfx1250-strict" : "gfx942");
  if (attribute == 17) give(out, agent == GPU, 4);
  if (attribute == 0xa002) give(out, 40, 4);
  if (attribute == 0xa00c) give(out, 4, 4);
  if (attribute == 0xa00d || attribute == 0xa111) give(out, 1, 4);
  return 0;
}

static status iterate_agents(visitor *visit, void *data) {
  return visit(CPU, data) | visit(GPU, data);
}
static status iterate_pools(handle agent, visitor *visit, void *data) { return visit(agent, data); }
static status pool_info(handle pool, uint32_t attribute, void *out) {
  return give(out, attribute == 5, 1);
}

static status allocate(handle pool, size_t size, uint32_t flags, void **out) {
  printf("allocate pool %lu flags %u\n", pool, flags);
  *out = memset(aligned_alloc(4096, size), 0xff, size);
  if (!control) control = *out;
  return 0;
}

static status copy(void *to, const void *from, size_t size) {
  if (traced && is("copy-fails")) return ERROR;
  memcpy(to, from, size);
  return 0;
}

static status signal_create(int64_t value, uint32_t count, void *consumers, _Atomic int64_t **out) {
  *out = malloc(sizeof **out);
  **out = value;
  return 0;
}

static int64_t signal_load(_Atomic int64_t *signal) { return *signal; }

// The one packet that is written straight to a ring prepares a new queue.
static void signal_store(_Atomic int64_t *signal, int64_t value) {
  *signal = value;
  if (signal == &doorbell && !newest->handler) --*newest->ring[value].completion;
}

static status new_queue(const char *kind, uint32_t size, uint32_t type, struct queue **out) {
  printf("%s queue of %u, type %u\n", kind, size, type);
  *out = newest = malloc(sizeof *newest);
  *newest = (struct queue){type, calloc(size, 64), &doorbell, size, NULL, NULL};
  return 0;
}

#define QUEUE_PARAMETERS                                                                           \
  handle agent, uint32_t size, uint32_t type, void *callback, void *data, uint32_t private_size,   \
      uint32_t group_size, struct queue **out
static status plain_queue(QUEUE_PARAMETERS) { return new_queue("plain", size, type, out); }
static status intercept_queue(QUEUE_PARAMETERS) {
  return new_queue("intercepted", size, type, out);
}

// create_many fails on the third request, after carrying out the first two.
static status create_many(handle agent, struct descriptor *all, uint32_t count) {
  for (uint32_t i = 0; i < count && i < 2; i++)
    new_queue("plain", all[i].bytes / 64, 0, &all[i].queue);
  return count > 2 ? ERROR : 0;
}

static status register_handler(struct queue *queue, void *handler, void *data) {
  queue->handler = handler;
  queue->data = data;
  return 0;
}

static status destroy(struct queue *queue) {
  return printf("destroy queue of %u\n", queue->size) < 0;
}
static status set_priority(void *queue, uint32_t level) {
  return printf("priority %u\n", level) < 0;
}
static status set_mask(void *queue, uint32_t bits, const uint32_t *mask) {
  return printf("CU mask %#x of %u bits\n", *mask, bits) < 0;
}

static status iterate_objects(handle executable, status (*visit)(handle, handle, void *),
                              void *data) {
  return visit(executable, 1, data);
}

static status object_info(handle object, uint32_t attribute, void *out) {
  uint64_t values[13] = {[2] = 2,         GPU,       [5] = (uint64_t)"image", 5,
                         [8] = LOAD_BASE, LOAD_BASE, 64UL * KERNELS};
  return give(out, values[attribute], attribute == 2 || attribute >= 11 ? 4 : 8);
}

static status iterate_symbols(handle executable, handle agent,
                              status (*visit)(handle, handle, handle, void *), void *data) {
  for (handle symbol = 0; symbol < KERNELS; symbol++) visit(executable, agent, symbol, data);
  return 0;
}

// Kernel n is called "k" and n.
static status symbol_info(handle symbol, uint32_t attribute, void *out) {
  char name[32];
  size_t size = (size_t)snprintf(name, sizeof name, "k%lu.kd", symbol);
  if (attribute == 2) memcpy(out, name, size);
  if (attribute == 22) give(out, LOAD_BASE + 64 * symbol, 8);
  return attribute < 2 ? give(out, attribute == 0 ? 1 : size, 4) : 0;
}

// Like the runtimes of 2026, this one looked for aqlprofile before loading any
// tool. It found none.
static status extension_table(uint16_t id, uint16_t major, size_t size, void **out) {
  if (id == 0x202) return ERROR;
  out[3] = iterate_objects;
  out[4] = object_info;
  return 0;
}

status hsa_system_get_major_extension_table(uint16_t id, uint16_t major, size_t size, void **out) {
  return ((__typeof__(&extension_table))ENTRY(core, 800))(id, major, size, out);
}

static void fill_tables(void) {
  for (int i = 0; i < 125; i++) core.entries[i] = amd.entries[i] = nothing;
  ENTRY(core, 56) = iterate_agents;
  ENTRY(core, 64) = hsa_agent_get_info;
  ENTRY(core, 72) = plain_queue;
  ENTRY(core, 88) = destroy;
  ENTRY(core, 296) = copy;
  ENTRY(core, 312) = signal_create;
  ENTRY(core, 336) = signal_load;
  ENTRY(core, 352) = signal_store;
  ENTRY(core, 760) = symbol_info;
  ENTRY(core, 800) = extension_table;
  ENTRY(core, 1000) = iterate_symbols;
  ENTRY(amd, 96) = set_mask;
  ENTRY(amd, 104) = pool_info;
  ENTRY(amd, 112) = iterate_pools;
  ENTRY(amd, 120) = allocate;
  ENTRY(amd, 312) = intercept_queue;
  ENTRY(amd, 320) = register_handler;
  ENTRY(amd, 328) = set_priority;
  ENTRY(amd, 704) = create_many;
  if (is("old-major")) amd.major = 1;
  if (is("short-table")) amd.size = 320;
  if (is("old-step")) amd.step = 7;
}

// execute prints a writer call and plays the GPU for it, as far as signals go.
static void execute(const struct packet *packets, uint64_t count) {
  traced = true;
  if (is("copy-fails")) control[2] = 1; // engine 0's write pointer
  printf("write");
  for (const struct packet *p = packets; p < packets + count; p++) {
    bool dispatch = (p->header & 0xff) == 2 || (p->header & 0xff00ff) == EXTENDED;
    printf(dispatch ? " %04x#%lu" : " %04x", (uint16_t)p->header, p->tag);
    if ((p->header & 0xff) == 3 && p->wait == (uint64_t)&other_queue) printf("(other queue)");
    while ((p->header & 0xff) == 3 && p->wait && *(_Atomic int64_t *)p->wait != 0) usleep(100);
    if (p->completion) --*p->completion;
  }
  printf("\n");
}

// The handler must not wait, so the packets are run only once it has returned.
static struct packet written[64];
static uint64_t written_count;

static void keep(const struct packet *packets, uint64_t count) {
  if (written_count) puts("a second write");
  memcpy(written, packets, count * sizeof *packets);
  written_count = count;
}

// submit launches kernels 0 to 3 in one call, from elsewhere or from the last two
// and the first two slots of the ring.
static void submit(struct queue *queue, bool in_ring) {
  struct packet outside[4];
  for (uint64_t i = 0; i < 4; i++) {
    struct packet *packet = in_ring ? &queue->ring[(126 + i) % queue->size] : &outside[i];
    *packet = (struct packet){.header = 2, .kernel = LOAD_BASE + 64 * i, .tag = i};
    if (is("extended")) { // 7x6x5 clusters of 4x3x2 workgroups of 64x2x1
      packet->header = EXTENDED | 3 << 24 | 64UL << 32 | 2UL << 48;
      packet->wait = 1 | 7UL << 32;
      packet->sizes[0] = 6 | 5 << 16 | 4UL << 32 | 3UL << 40 | 2UL << 48;
      packet->sizes[1] = 16 | 512UL << 32;
      packet->dependency = (uint64_t)&other_queue;
    }
  }
  written_count = 0;
  queue->handler(in_ring ? &queue->ring[126 % queue->size] : outside, 4, 126, queue->data, keep);
  execute(written, written_count);
}

static void discard(const struct packet *packets, uint64_t count) {}

// time_handler prints the least nanoseconds per call of several rounds, over a number of kernels.
static void time_handler(struct queue *queue, uint64_t kernels) {
  enum { CALLS = 1000000 };
  double best = 1e9;
  for (int round = 0; round < 20; round++) {
    struct timespec from, to;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &from);
    for (uint64_t i = 0; i < CALLS; i++) {
      queue->ring[0] =
          (struct packet){.header = 2, .kernel = LOAD_BASE + 64 * (i * 7919 % kernels)};
      queue->handler(queue->ring, 1, 0, queue->data, discard);
    }
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &to);
    double each =
        (double)((to.tv_sec - from.tv_sec) * 1000000000 + to.tv_nsec - from.tv_nsec) / CALLS;
    if (each < best) best = each;
  }
  printf("%.1f\n", best);
}

static struct queue *create_by_descriptor(void) {
  uint32_t mask = 0xf0;
  struct descriptor all[] = {
      {.version = is("new-descriptor") ? 2 : 1,
       .flags = 7,
       .bytes = RING * 64,
       .priority = 2,
       .mask = &mask,
       .mask_bits = 32},
      {.version = 1, .flags = 3, .engine = 1, .bytes = 16 * 64, .priority = 1},
      {.version = 1, .bytes = 32 * 64, .priority = 1},
  };
  printf("status %#x\n", ((__typeof__(&create_many))ENTRY(amd, 704))(GPU, all, 3));
  printf("flags %u and %u\n", all[0].flags, all[1].flags);
  return all[0].queue;
}

int main(int count, char **values) {
  scenario = values[1];
  fill_tables();
  void *tool = dlopen(getenv("HSA_TOOLS_LIB"), RTLD_LAZY);
  if (!tool) return puts(dlerror());
  struct {
    uint32_t version[4];
    struct table *core, *amd;
  } root = {{3}, &core, &amd};
  if (!((bool (*)(void *, uint64_t, uint64_t, void *))dlsym(tool, "OnLoad"))(&root, 3, 0, NULL)) {
    return puts("refused") < 0;
  }
  ((status (*)(handle, char *))ENTRY(core, 704))(1, NULL);

  struct queue *queue;
  if (is("descriptors") || is("new-descriptor") || is("old-step")) {
    queue = create_by_descriptor();
  } else {
    ((__typeof__(&plain_queue))ENTRY(core, 72))(
        is("cpu-queue") ? CPU : GPU, is("small-ring") ? 16 : RING, is("cooperative") ? 2 : 0, NULL,
        NULL, 0, 0, &queue);
  }
  if (is("time")) {
    time_handler(queue, strtoul(values[2], NULL, 10));
  } else if (queue->handler) {
    submit(queue, !is("outside-ring"));
  }
  return 0;
}
