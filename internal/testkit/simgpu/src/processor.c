// The command processor. It polls the queues in turn and never blocks on one.
// It does barriers, signals and the runtime's copy kernels itself, and asks the
// model in the test process what every other packet does.
#include "driver.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { VENDOR = 0, INVALID = 1, DISPATCH = 2, BARRIER_AND = 3, BARRIER_OR = 5 };
enum { FORMAT_PM4 = 1, FORMAT_BARRIER_VALUE = 2 };

union packet {
  uint8_t bytes[64];
  uint16_t header;
  uint32_t words[16];
  uint64_t quads[8];
};

struct signal {
  int64_t kind;
  _Atomic int64_t value;
  uint64_t mailbox;
  uint32_t event, reserved;
  uint64_t start, end;
};

static int model;
static bool late_read_index;
// With SIMGPU_STALL_COPIES no copy ends once the trace unit has written something.
static bool stall_copies, recorded;

static void transfer(bool sending, void *data, uint64_t size) {
  if (size == 0) return;
  long done =
      sending ? send(model, data, size, MSG_NOSIGNAL) : recv(model, data, size, MSG_WAITALL);
  if (done != (long)size) die("the model has gone");
}

// ask_model sends a packet and the memory that it refers to, and carries out
// the writes in the answer. It reports whether the packet has finished.
static bool ask_model(const struct queue *queue, union packet *packet, void *memory,
                      uint32_t size) {
  uint32_t request[] = {(uint32_t)getpid(), queue->gpu, queue->serial, size}, answer[2];
  transfer(true, request, sizeof request);
  transfer(true, packet, sizeof *packet);
  transfer(true, memory, size);
  transfer(false, answer, sizeof answer);
  for (uint32_t i = 0; i < answer[1]; i++) {
    uint64_t range[2];
    transfer(false, range, sizeof range);
    transfer(false, gpu_memory(queue->gpu, range[0], range[1]), range[1]);
  }
  recorded |= answer[1] > 0;
  return answer[0];
}

static struct signal *signal_at(const struct queue *queue, uint64_t handle) {
  return gpu_memory(queue->gpu, handle, sizeof(struct signal));
}

static bool barrier_is_open(const struct queue *queue, const union packet *packet) {
  int waited = 0, zero = 0;
  for (int i = 1; i <= 5; i++) {
    if (!packet->quads[i]) continue;
    waited++;
    zero += signal_at(queue, packet->quads[i])->value == 0;
  }
  return zero == waited || (packet->bytes[0] == BARRIER_OR && zero > 0);
}

static bool value_is_met(const struct queue *queue, const union packet *packet) {
  if (!packet->quads[1]) return true;
  int64_t value = signal_at(queue, packet->quads[1])->value & (int64_t)packet->quads[3];
  int64_t wanted = (int64_t)packet->quads[2];
  bool conditions[] = {value == wanted, value != wanted, value < wanted, value >= wanted};
  return conditions[packet->words[8] & 3];
}

// The arguments of a copy are pairs of source and destination, one for each phase.
static void run_copy_kernel(uint32_t gpu, uint64_t arguments) {
  const uint64_t *word = gpu_memory(gpu, arguments, 9 * sizeof *word);
  if (word[2] - word[0] != word[3] - word[1]) die("only copies are simulated, and this is a fill");
  uint64_t size = word[(word[0] ^ word[1]) % 4 ? 4 : 8] - word[0];
  memmove(gpu_memory(gpu, word[1], size), gpu_memory(gpu, word[0], size), size);
}

static bool run(const struct queue *queue, union packet *packet) {
  switch (packet->bytes[0]) {
  case BARRIER_AND:
  case BARRIER_OR:
    return barrier_is_open(queue, packet) && ask_model(queue, packet, NULL, 0);
  case DISPATCH: {
    uint64_t *descriptor = gpu_memory(queue->gpu, packet->quads[4], 64);
    bool built_in = descriptor[1] == 0 && descriptor[2] == 256;
    if (built_in && stall_copies && recorded) return false;
    if (built_in) run_copy_kernel(queue->gpu, packet->quads[5]);
    return built_in || ask_model(queue, packet, descriptor, 64);
  }
  case VENDOR:
    if (packet->bytes[2] == FORMAT_BARRIER_VALUE) return value_is_met(queue, packet);
    if (packet->bytes[2] == FORMAT_PM4) {
      uint32_t size = (packet->words[4] & 0xfffff) * 4;
      return ask_model(queue, packet, gpu_memory(queue->gpu, packet->quads[1], size), size);
    }
    break;
  default:
    break;
  }
  die("unknown packet %#x", packet->words[0]);
}

// AQL lets the read index lag. With SIMGPU_LATE_READ_INDEX it moves only once
// the queue has stood still for a while.
static void publish_read_index(const struct queue *queue) {
  enum { LAG_NANOSECONDS = 30000000 };
  if (late_read_index && nanoseconds() - queue->last_run < LAG_NANOSECONDS) return;
  uint64_t *read_pointer = gpu_memory(queue->gpu, queue->read_pointer, sizeof *read_pointer);
  __atomic_store_n(read_pointer, queue->next, __ATOMIC_RELEASE);
}

static bool step(struct queue *queue) {
  if (!queue->live) return false;
  if (late_read_index) publish_read_index(queue);
  // The doorbell's value means nothing: threads that share a queue ring in any order.
  if (__atomic_exchange_n(queue->doorbell, UINT64_MAX, __ATOMIC_SEQ_CST) != UINT64_MAX) {
    queue->announced = *(_Atomic uint64_t *)gpu_memory(queue->gpu, queue->write_pointer, 8);
  }
  if (queue->next >= queue->announced) return false;
  union packet *slot = gpu_memory(queue->gpu, queue->ring + queue->next % queue->slots * 64, 64);
  if ((__atomic_load_n(&slot->header, __ATOMIC_ACQUIRE) & 0xff) == INVALID) return false;
  union packet packet = *slot;
  uint64_t start = nanoseconds();
  if (!run(queue, &packet)) return false;

  __atomic_store_n(&slot->header, INVALID, __ATOMIC_RELEASE);
  queue->next++;
  queue->last_run = nanoseconds();
  publish_read_index(queue);
  if (packet.quads[7]) {
    struct signal *signal = signal_at(queue, packet.quads[7]);
    uint32_t event = signal->mailbox ? signal->event : 0;
    signal->start = start;
    signal->end = nanoseconds();
    signal->value--;
    if (event) set_event(event);
  }
  return true;
}

static void *process(void *unused) {
  for (;;) {
    bool busy = false;
    pthread_mutex_lock(&driver_lock);
    for (int i = 0; i < MAX_QUEUES; i++) busy |= step(&queues[i]);
    pthread_mutex_unlock(&driver_lock);
    if (!busy) usleep(100);
  }
  return NULL;
}

void start_processor(void) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  snprintf(address.sun_path, sizeof address.sun_path, "%s/model", getenv("ATTCAPTURE_SYSROOT"));
  model = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (connect(model, (struct sockaddr *)&address, sizeof address) != 0) die("no model");
  late_read_index = getenv("SIMGPU_LATE_READ_INDEX") != NULL;
  stall_copies = getenv("SIMGPU_STALL_COPIES") != NULL;
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread;
  pthread_create(&thread, NULL, process, NULL);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
}
