// One thread looks after the rest. It reports a worker that has waited past the
// watchdog, even inside the runtime, and keeps the intercepted queues moving.
#include "tool.h"

enum { PERIOD_NANOSECONDS = 50000000, SECOND = 1000000000 };

// The word "watched" holds a serial number, a kind of note and a kernel's slot.
enum { KIND_SHIFT = 32, SERIAL_SHIFT = 40 };

mutex ringing;
static mutex starting;
static bool running;
static unsigned long monitor;
static semaphore stop;

static uint64_t now_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.seconds * 1000 + (uint64_t)now.nanoseconds / 1000000;
}

uint64_t pause_and_get_elapsed_ms(struct pause *pause) {
  if (pause->rounds++ == 0) pause->since_ms = now_ms();
  nanosleep(&(struct timespec){0, pause->rounds < 100 ? 20000 : 1000000}, NULL);
  return now_ms() - pause->since_ms;
}

// watch has the monitor send a note unless the worker soon calls watch or unwatch again.
void watch(struct gpu *gpu, enum note_kind kind, uint64_t slot) {
  uint64_t serial = (gpu->watched >> SERIAL_SHIFT) + 1;
  gpu->watched = serial << SERIAL_SHIFT | (uint64_t)kind << KIND_SHIFT | slot;
}

void unwatch(struct gpu *gpu) { watch(gpu, 0, 0); }

static void check_worker(struct gpu *gpu) {
  uint64_t watched = gpu->watched;
  uint8_t kind = (uint8_t)(watched >> KIND_SHIFT);
  if (watched != gpu->seen.watched) {
    gpu->seen.watched = watched;
    gpu->seen.since_ms = now_ms();
    gpu->seen.reported = false;
  } else if (kind && !gpu->seen.reported &&
             now_ms() - gpu->seen.since_ms > tool.settings->watchdog_ms) {
    gpu->seen.reported = true;
    note(kind, gpu->agent, (uint32_t)watched, NULL);
  }
}

// When the real ring is full the runtime keeps packets back, and can then miss
// its own call to send them. Any store to the doorbell makes it try again. Nothing
// shows whether it holds any, so every queue is rung.
static void ring_queues(struct gpu *gpu) {
  pthread_mutex_lock(&ringing);
  pthread_mutex_lock(&gpu->lock); // which the handler takes, so it cannot be kept
  struct queue *queue = gpu->queues;
  pthread_mutex_unlock(&gpu->lock);
  for (; queue; queue = queue->next) {
    uint64_t written = hsa.queue_add_write_index(queue->hsa, 0);
    if (written) hsa.signal_store(queue->hsa->doorbell, (int64_t)written - 1);
  }
  pthread_mutex_unlock(&ringing);
}

static void *look_after(void *unused) {
  (void)unused;
  for (;;) {
    struct timespec next;
    clock_gettime(CLOCK_REALTIME, &next);
    next.seconds += (next.nanoseconds + PERIOD_NANOSECONDS) / SECOND;
    next.nanoseconds = (next.nanoseconds + PERIOD_NANOSECONDS) % SECOND;
    if (sem_timedwait(&stop, &next) == 0) return NULL;
    for (struct gpu *gpu = tool.gpus; gpu; gpu = gpu->next) {
      check_worker(gpu);
      ring_queues(gpu);
    }
  }
}

// The program's signals are no business of our threads.
bool start_thread(unsigned long *thread, void *(*run)(void *), void *data) {
  signal_set all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  int failed = pthread_create(thread, NULL, run, data);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return succeeded(failed ? HSA_OUT_OF_RESOURCES : HSA_SUCCESS, 0, "start a thread");
}

void start_monitor(void) {
  pthread_mutex_lock(&starting);
  if (!running && tool.active) {
    sem_init(&stop, 0, 0);
    running = start_thread(&monitor, look_after, NULL);
    drain_at_exit();
  }
  pthread_mutex_unlock(&starting);
}

void stop_monitor(void) {
  pthread_mutex_lock(&starting);
  if (running) {
    sem_post(&stop);
    pthread_join(monitor, NULL);
  }
  running = false;
  pthread_mutex_unlock(&starting);
}
