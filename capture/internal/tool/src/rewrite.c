// The packet handler. It runs on the program's threads or on the runtime's one
// event thread, so it never waits for the GPU or for the launcher.
#include "tool.h"

enum {
  BARRIER = PACKET_BARRIER_AND | PACKET_AFTER_EARLIER,
  FENCED_BARRIER = BARRIER | PACKET_SYSTEM_FENCES,
  MOST_PACKETS_PER_STEP = 9,
  SPARE_SLOTS = 4, // for the barriers with which the runtime retries
};

struct launch {
  uint64_t id, iteration, region;
  struct kernel kernel;
  struct kernel_state *state;
  bool picked;
};

static bool is_extended(const struct packet *packet) {
  return (packet->header & PACKET_TYPE_MASK) == PACKET_VENDOR &&
         packet->extended.format == PACKET_FORMAT_EXTENDED;
}

// count_since_trigger numbers a launch from the latest trigger on. Before the
// first it returns 0.
static uint64_t count_since_trigger(struct kernel_state *state) {
  enum { COUNT_BITS = 40 };
  uint64_t base = tool.shared->triggers << COUNT_BITS, old = state->since_trigger, new;
  if (base == 0) return 0;
  do {
    new = (old > base ? old : base) + 1;
  } while (!atomic_compare_exchange_weak(&state->since_trigger, &old, new));
  return new & ((1UL << COUNT_BITS) - 1);
}

static bool is_picked(struct launch *launch) {
  if (!launch->kernel.selected) return false;
  if (tool.settings->regions) return (launch->region = tool.region) != 0;
  uint64_t number =
      tool.settings->awaits_trigger ? count_since_trigger(launch->state) : launch->iteration;
  for (const struct range *range = tool.settings->iterations; range->first; range++) {
    if (range->first <= number && number <= range->last) return true;
  }
  return false;
}

// count_launch reports whether the packet is a dispatch that must be rewritten.
// This is all that an untraced dispatch costs.
static bool count_launch(const struct queue *queue, const struct packet *packet,
                         struct launch *launch) {
  static _Atomic uint64_t dispatches;
  if ((packet->header & PACKET_TYPE_MASK) != PACKET_DISPATCH && !is_extended(packet)) return false;
  launch->kernel = find_kernel(packet->dispatch.kernel_object);
  launch->state = &tool.shared->kernels[launch->kernel.slot];
  launch->id = ++dispatches;
  launch->iteration = ++launch->state->launches;
  launch->region = 0;
  launch->picked = is_picked(launch);
  if (launch->picked) tool.shared->picked++;
  return (launch->picked || launch->state->spares || queue->window_left ||
          tool.settings->serialize_all) &&
         queue->traceable && tool.active;
}

static void emit(struct queue *queue, struct packet packet) {
  queue->output[queue->output_count++] = packet;
}

static void emit_barrier(struct queue *queue, uint16_t header, handle wait, handle completion) {
  emit(queue, (struct packet){.barrier = {header, {wait}}, .completion = completion});
}

static void emit_markers(struct queue *queue, struct step *step) {
  if (step->acquires) queue->newest_announced = 0;
  const struct code_object *object = queue->gpu->objects;
  while (object && object->id <= queue->newest_announced) object = object->next;
  struct announcement *announcement = object ? announce(queue->gpu, object, step->acquires) : NULL;
  if (!announcement) return;
  emit(queue, announcement->packet);
  for (; object; object = object->next) {
    step->record->announced[step->announced_count++] = queue->newest_announced = object->id;
  }
}

static void emit_step(struct queue *queue, struct step *step, struct packet dispatch) {
  struct gpu *gpu = queue->gpu;
  bool switches = step->remote && gpu->switch_on.jump.commands;
  if (step->acquires) {
    // The work that it depends on may need a turn first.
    handle dependency = is_extended(&dispatch) ? dispatch.extended.dependency : 0;
    emit_barrier(queue, FENCED_BARRIER, dependency, queue->progress);
    step->arrived = --queue->scheduled;
    emit_barrier(queue, FENCED_BARRIER, queue->gate, queue->gate);
    if (step->traced && !step->remote) emit(queue, gpu->usual.start);
    if (switches) emit(queue, gpu->switch_on);
  }
  if (step->traced) emit_markers(queue, step);

  // The program hears of the kernel's end only when the trace is on disk, so
  // nothing that it does next can lose the trace.
  handle completion = step->holds ? dispatch.completion : 0;
  if (step->holds) dispatch.completion = 0;
  dispatch.header |= PACKET_AFTER_EARLIER;
  emit(queue, dispatch);

  if (step->traced && !step->remote) {
    struct packet stop = gpu->usual.stop;
    stop.completion = queue->progress;
    emit(queue, stop);
  } else {
    emit_barrier(queue, BARRIER, 0, queue->progress);
  }
  step->done = --queue->scheduled;
  if (step->holds && switches) emit(queue, gpu->switch_off);
  if (step->holds) emit_barrier(queue, FENCED_BARRIER, queue->gate, queue->gate);
  if (completion) emit_barrier(queue, FENCED_BARRIER, 0, completion);
}

// A picked launch opens a window of dispatches on its queue, or extends the open
// one; the trace spans the window. Nobody knows beforehand which dispatch of a
// longer window is the last to run, so its stop packet cannot be in that queue.
static void join_window(struct queue *queue, struct step *step, bool picked) {
  uint64_t left = queue->window_left;
  step->acquires = left == 0;
  if (picked) left = tool.settings->consecutive;
  step->traced = left > 0;
  step->holds = left == 1;
  step->remote = step->traced && tool.settings->consecutive > 1;
  queue->window_left = left ? left - 1 : 0;
}

// A program may submit all its launches before the first has run. So a few
// launches after a picked one are held too, until it is known whether that missed.
static void keep_aim_open(struct step *step, struct kernel_state *state, bool picked) {
  if (picked) {
    step->remote = state->aim == AIM_OPEN;
    if (state->aim == AIM_UNTRIED) state->aim = AIM_OPEN;
    state->spares = (uint32_t)tool.settings->spare_launches;
  } else if (state->spares) {
    state->spares--;
    step->traced = step->holds = step->remote = step->spare = true;
  }
}

// assign_role decides what a step does, and reports whether that is anything.
static bool assign_role(struct queue *queue, struct step *step, const struct launch *launch) {
  if (launch->region) {
    step->traced = step->remote = true;
    step->acquires = queue->newest_region != launch->region;
    step->region = queue->newest_region = launch->region;
    return true;
  }
  join_window(queue, step, launch->picked);
  if (tool.settings->spare_launches) keep_aim_open(step, launch->state, launch->picked);
  return step->traced || tool.settings->serialize_all;
}

// The arguments may be in memory that the CPU cannot read. Sent through a pipe,
// they then give an error instead of a crash.
static void copy_arguments(struct step *step, const void *arguments) {
  int ends[2];
  size_t size = step->argument_bytes;
  step->argument_bytes = 0;
  if (size == 0 || pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0) return;
  if (write(ends[1], arguments, size) == (long)size &&
      read(ends[0], step->arguments, size) == (long)size) {
    step->argument_bytes = (uint32_t)size;
  }
  close(ends[0]);
  close(ends[1]);
}

static void describe_grid(struct dispatch_record *record, const struct packet *packet) {
  uint64_t clusters[] = {packet->extended.clusters_x, packet->extended.clusters_y,
                         packet->extended.clusters_z};
  for (int i = 0; i < 3; i++) {
    record->workgroup[i] = packet->dispatch.workgroup[i];
    record->grid[i] = is_extended(packet)
                          ? clusters[i] * packet->extended.cluster[i] * record->workgroup[i]
                          : packet->dispatch.grid[i];
  }
}

static struct step *new_step(const struct queue *queue, const struct packet *packet,
                             const struct launch *launch, uint64_t objects) {
  uint64_t argument_bytes = launch->kernel.argument_bytes;
  if (argument_bytes > tool.settings->argument_limit)
    argument_bytes = tool.settings->argument_limit;
  struct step *step =
      calloc(1, sizeof *step + sizeof *step->record + objects * sizeof(uint64_t) + argument_bytes);
  if (!step) return NULL;
  struct dispatch_record *record = step->record = (struct dispatch_record *)(step + 1);
  step->arguments = (char *)(record->announced + objects);
  step->argument_bytes = (uint32_t)argument_bytes;
  record->agent = queue->gpu->agent;
  record->id = launch->id;
  record->slot = launch->kernel.slot;
  record->iteration = launch->iteration;
  record->picked = launch->picked;
  describe_grid(record, packet);
  record->group_size = packet->dispatch.group_size;
  record->private_size = packet->dispatch.private_size;
  return step;
}

// schedule rewrites one dispatch, leaving room for the rest of the batch. If it
// cannot, it changes nothing, and the launcher reports the missed launch.
static bool schedule(struct queue *queue, const struct packet *packet, const struct launch *launch,
                     uint64_t rest) {
  // The runtime sends a rewrite that is as long as the ring in pieces, and
  // overwrites the ring if the doorbell rings just after the first.
  if (queue->output_count + MOST_PACKETS_PER_STEP + rest + SPARE_SLOTS > queue->hsa->size) {
    return false;
  }
  struct gpu *gpu = queue->gpu;
  pthread_mutex_lock(&gpu->lock);
  uint64_t objects = 0;
  for (struct code_object *object = gpu->objects; object; object = object->next) objects++;
  struct step *step = new_step(queue, packet, launch, objects);
  if (step && !assign_role(queue, step, launch)) {
    free(step);
    step = NULL;
  }
  if (step) {
    if (step->traced) copy_arguments(step, packet->dispatch.arguments);
    emit_step(queue, step, *packet);
    *(queue->first ? &queue->last->next : &queue->first) = step;
    queue->last = step;
  }
  pthread_mutex_unlock(&gpu->lock);
  sem_post(&gpu->wake);
  return step != NULL;
}

void rewrite_packets(const struct packet *packets, uint64_t count, uint64_t first_index, void *data,
                     packet_writer *forward) {
  struct queue *queue = data;
  struct launch launch;
  queue->output_count = 0;
  if (count == 1) {
    bool rewritten = count_launch(queue, packets, &launch) && schedule(queue, packets, &launch, 0);
    forward(rewritten ? queue->output : packets, rewritten ? queue->output_count : 1);
    return;
  }
  const struct packet *ring = queue->hsa->ring;
  uint64_t size = queue->hsa->size;
  if (count > size) { // only another tool's rewrite can be that long
    forward(packets, count);
    return;
  }
  // Some runtimes pass a batch that runs past the end of the ring.
  bool in_ring = (uintptr_t)packets - (uintptr_t)ring < size * sizeof *ring;
  for (uint64_t i = 0; i < count; i++) {
    const struct packet *packet = in_ring ? &ring[(first_index + i) & (size - 1)] : &packets[i];
    if (!count_launch(queue, packet, &launch) || !schedule(queue, packet, &launch, count - i - 1)) {
      emit(queue, *packet);
    }
  }
  // One call only: a second could overtake a first that the runtime deferred.
  forward(queue->output, queue->output_count);
}
