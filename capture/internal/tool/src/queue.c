// Replaces the program's queues with intercepted ones.
#include "tool.h"

enum { DESCRIPTOR_VERSION = 1, ENGINE_COMPUTE = 0, PRIORITY_NORMAL = 1, PRIVATE_SIZE = 64 };

// However short the watchdog is, a busy GPU gets this long for a packet of ours.
enum { LEAST_PATIENCE_MS = 10000 };

static bool create_signals(struct queue *queue) {
  handle agent = queue->gpu->agent;
  return succeeded(hsa.signal_create(0, 0, NULL, &queue->progress), agent, "create a signal") &&
         succeeded(hsa.signal_create(1, 0, NULL, &queue->gate), agent, "create a signal");
}

// submit is only for a queue that has room, and that nobody else is writing to.
void submit(struct hsa_queue *queue, struct packet packet) {
  uint64_t index = hsa.queue_add_write_index(queue, 1);
  struct packet *slot = &queue->ring[index & (queue->size - 1)];
  size_t header_size = sizeof packet.header;
  memcpy((char *)slot + header_size, (char *)&packet + header_size, sizeof packet - header_size);
  __atomic_store_n(&slot->header, packet.header, __ATOMIC_RELEASE);
  hsa.signal_store(queue->doorbell, (int64_t)index);
}

static status submit_and_wait(struct queue *queue, struct packet packet) {
  // The packet before may have timed out, and then the ring may fill.
  if (!reached(queue, queue->scheduled)) return HSA_ERROR;
  packet.completion = queue->progress;
  queue->scheduled--;
  submit(queue->hsa, packet);
  for (struct pause pause = {0}; !reached(queue, queue->scheduled);) {
    uint64_t elapsed = pause_and_get_elapsed_ms(&pause);
    if (elapsed > tool.settings->watchdog_ms && elapsed > LEAST_PATIENCE_MS) return HSA_ERROR;
  }
  return HSA_SUCCESS;
}

static bool open_private_queue(struct gpu *gpu) {
  struct queue *queue = &gpu->private_queue;
  queue->gpu = gpu;
  return create_signals(queue) &&
         succeeded(hsa.queue_create(gpu->agent, PRIVATE_SIZE, QUEUE_MULTI_PRODUCER, NULL, NULL,
                                    UINT32_MAX, UINT32_MAX, &queue->hsa),
                   gpu->agent, "create a private queue");
}

// run_privately runs a packet on the worker's own queue, which it opens on first use.
bool run_privately(struct gpu *gpu, struct packet packet, const char *action) {
  watch(gpu, NOTE_SLOW_SETUP, 0);
  bool done = (gpu->private_queue.hsa || open_private_queue(gpu)) &&
              succeeded(submit_and_wait(&gpu->private_queue, packet), gpu->agent, action);
  unwatch(gpu);
  return done;
}

static bool prepare_queue(struct queue *queue) {
  handle agent = queue->gpu->agent;
  return prepare_gpu(queue->gpu) && create_signals(queue) &&
         succeeded(hsa.queue_set_profiling(queue->hsa, 1), agent, "enable profiling") &&
         succeeded(submit_and_wait(queue, queue->gpu->enable_counting), agent,
                   "enable counting on a queue");
}

static void free_queue(struct queue *queue) {
  while (queue->first) {
    struct step *step = queue->first;
    queue->first = step->next;
    free(step);
  }
  if (queue->progress) hsa.signal_destroy(queue->progress);
  if (queue->gate) hsa.signal_destroy(queue->gate);
  free(queue->output);
  free(queue);
}

// intercept returns an intercepted queue as described, or null.
static struct hsa_queue *intercept(struct gpu *gpu, const struct queue_descriptor *wanted,
                                   uint32_t size, uint32_t group_size) {
  // A cooperative queue is shared by all who ask, and a wrapper would own it.
  if (wanted->type == QUEUE_COOPERATIVE) {
    note(NOTE_COOPERATIVE_QUEUE, gpu->agent, 0, NULL);
    return NULL;
  }
  struct queue *queue = calloc(1, sizeof *queue);
  if (!queue) return NULL;
  queue->gpu = gpu;
  queue->output = malloc(size * sizeof *queue->output);
  status result = HSA_OUT_OF_RESOURCES;
  if (queue->output) {
    result =
        hsa.intercept_create(gpu->agent, size, wanted->type, wanted->on_error, wanted->error_data,
                             wanted->private_size, group_size, &queue->hsa);
  }
  if (result == HSA_SUCCESS) {
    queue->traceable = prepare_queue(queue);
    result = hsa.intercept_register(queue->hsa, rewrite_packets, queue);
    if (result != HSA_SUCCESS) hsa.queue_destroy(queue->hsa);
  }
  if (!succeeded(result, gpu->agent, "intercept a queue")) {
    free_queue(queue);
    return NULL;
  }
  pthread_mutex_lock(&gpu->lock);
  queue->next = gpu->queues;
  gpu->queues = queue;
  pthread_mutex_unlock(&gpu->lock);
  start_monitor();
  return queue->hsa;
}

status hook_queue_create(handle agent, uint32_t size, uint32_t type, void *on_error,
                         void *error_data, uint32_t private_size, uint32_t group_size,
                         struct hsa_queue **out) {
  struct gpu *gpu = tool.active && out ? find_gpu(agent) : NULL;
  struct queue_descriptor wanted = {
      .type = type, .on_error = on_error, .error_data = error_data, .private_size = private_size};
  struct hsa_queue *queue = gpu ? intercept(gpu, &wanted, size, group_size) : NULL;
  if (!queue) {
    return hsa.queue_create(agent, size, type, on_error, error_data, private_size, group_size, out);
  }
  *out = queue;
  return HSA_SUCCESS;
}

static void substitute(struct gpu *gpu, struct queue_descriptor *made) {
  struct hsa_queue *queue =
      intercept(gpu, made, made->ring_bytes / (uint32_t)sizeof(struct packet), UINT32_MAX);
  if (!queue) return;
  hsa.queue_destroy(made->queue);
  made->queue = queue;
  // HIP reads these back to decide how to write packets.
  made->flags &= (uint16_t)~(RING_IN_VRAM | DESCRIPTOR_IN_VRAM);
  if (made->priority != PRIORITY_NORMAL) {
    succeeded(hsa.queue_set_priority(queue, made->priority), gpu->agent, "set a queue's priority");
  }
  if (made->cu_mask && made->cu_mask_bits) {
    succeeded(hsa.queue_set_cu_mask(queue, made->cu_mask_bits, made->cu_mask), gpu->agent,
              "set a queue's CU mask");
  }
}

// Queues made this way cannot take a handler. The runtime checks the request
// by carrying it out; even if it fails, some of the queues may exist.
status hook_queue_create_many(handle agent, struct queue_descriptor *descriptors, uint32_t count) {
  status result = hsa.queue_create_many(agent, descriptors, count);
  struct gpu *gpu = tool.active && descriptors ? find_gpu(agent) : NULL;
  for (uint32_t i = 0; gpu && i < count; i++) {
    if (descriptors[i].version != DESCRIPTOR_VERSION) {
      note(NOTE_UNKNOWN_QUEUE, agent, descriptors[i].version, NULL);
      break; // its size is unknown too
    }
    if (descriptors[i].engine == ENGINE_COMPUTE && descriptors[i].queue) {
      substitute(gpu, &descriptors[i]);
    }
  }
  return result;
}

static struct queue *find_queue(const struct hsa_queue *wanted) {
  struct queue *queue = NULL;
  for (struct gpu *gpu = tool.gpus; gpu && !queue; gpu = gpu->next) {
    pthread_mutex_lock(&gpu->lock);
    queue = gpu->queues;
    while (queue && queue->hsa != wanted) queue = queue->next;
    pthread_mutex_unlock(&gpu->lock);
  }
  return queue;
}

status hook_queue_destroy(struct hsa_queue *doomed) {
  struct queue *queue = getpid() == tool.pid ? find_queue(doomed) : NULL;
  if (!queue) return hsa.queue_destroy(doomed);
  drain(queue->gpu, queue);
  abandon(queue);
  status result = hsa.queue_destroy(doomed);
  if (result == HSA_SUCCESS) free_queue(queue);
  return result;
}
