// What the worker does with a queue whose turn has come.
#include "tool.h"

// How long a window of consecutive kernels may make no progress.
enum { WINDOW_PATIENCE_MS = 2000 };

enum outcome { COMPLETE, CUT_SHORT, ABANDONED };

// The first word of the reply to MESSAGE_LOCK. A plan follows TRACE_AIMED.
enum order { TRACE_AS_USUAL, TRACE_AIMED, LET_PASS };

static void open_gate(const struct queue *queue) { hsa.signal_store(queue->gate, 0); }

// retire removes the first step, and reports whether the queue is held after it.
static bool retire(struct queue *queue) {
  pthread_mutex_lock(&queue->gpu->lock);
  struct step *step = queue->first;
  queue->first = step->next;
  pthread_mutex_unlock(&queue->gpu->lock);
  bool holds = step->holds;
  free(step);
  queue->gpu->activity++;
  return holds;
}

static void send_dispatch(const struct step *step) {
  uint32_t words = (uint32_t)(sizeof *step->record / sizeof(uint64_t)) + step->announced_count;
  link_send((struct message){MESSAGE_DISPATCH, words, &step->record->agent, step->arguments,
                             step->argument_bytes},
            NULL);
}

// lock_gpu waits until no other process is tracing the GPU, and returns the
// launcher's order, which has no words if there is no launcher.
static bool lock_gpu(const struct queue *queue, struct reply *order) {
  const struct step *step = queue->first;
  struct message request = {
      MESSAGE_LOCK, WORDS(queue->gpu->agent, step->record->slot, step->remote, step->spare)};
  watch(queue->gpu, NOTE_LOCKED_OUT, step->record->slot);
  for (struct pause pause = {0}; !queue->abandoned; pause_and_get_elapsed_ms(&pause)) {
    *order = (struct reply){0};
    if (!link_send(request, order) || order->word_count > 0) return true;
    free(order->words);
  }
  return false;
}

bool is_due(const struct queue *queue) {
  const struct step *step = queue->first;
  return step && reached(queue, step->acquires ? step->arrived : step->done);
}

static bool others_are_waiting(struct gpu *gpu) {
  bool waiting = false;
  pthread_mutex_lock(&gpu->lock);
  for (struct queue *queue = gpu->queues; queue && !waiting; queue = queue->next) {
    waiting = queue != gpu->owner && is_due(queue);
  }
  pthread_mutex_unlock(&gpu->lock);
  return waiting;
}

// await waits for a step's dispatch to end. One that joined a window may depend
// on a queue that is waiting for its turn, so then the window gives way.
static enum outcome await(struct queue *queue, const struct step *step) {
  enum outcome outcome = COMPLETE;
  watch(queue->gpu, NOTE_STUCK, step->record->slot);
  for (struct pause pause = {0}; outcome == COMPLETE && !reached(queue, step->done);) {
    bool late = pause_and_get_elapsed_ms(&pause) > WINDOW_PATIENCE_MS;
    if (!step->acquires && late && others_are_waiting(queue->gpu)) outcome = CUT_SHORT;
    if (queue->abandoned) outcome = ABANDONED;
  }
  unwatch(queue->gpu);
  return outcome;
}

// next_in_window waits for the program to submit the window's next dispatch.
// It returns null, with the window closed, if there will be none.
static struct step *next_in_window(struct queue *queue) {
  struct pause pause = {0};
  for (uint64_t elapsed = 0;; elapsed = pause_and_get_elapsed_ms(&pause)) {
    pthread_mutex_lock(&queue->gpu->lock);
    struct step *step = queue->first;
    if (!step && (elapsed > WINDOW_PATIENCE_MS || !tool.active)) queue->window_left = 0;
    bool open = queue->window_left > 0;
    pthread_mutex_unlock(&queue->gpu->lock);
    if (step) return step->acquires ? NULL : step;
    if (!open) return NULL;
  }
}

// give_up_window keeps further dispatches from joining a window that has ended.
static void give_up_window(struct queue *queue) {
  pthread_mutex_lock(&queue->gpu->lock);
  struct step *later = queue->first;
  while (later && !later->acquires) later = later->next;
  if (!later) queue->window_left = 0;
  pthread_mutex_unlock(&queue->gpu->lock);
}

// follow_window sees the dispatches of a trace through, from the first on. The
// result is COMPLETE when the queue is held at its gate after the last.
static enum outcome follow_window(struct queue *queue, bool recorded) {
  open_gate(queue);
  for (struct step *step = queue->first; step; step = next_in_window(queue)) {
    if (recorded && step->acquires) send_dispatch(step);
    enum outcome outcome = await(queue, step);
    if (outcome == CUT_SHORT) give_up_window(queue);
    if (outcome != COMPLETE) return outcome;
    if (recorded && !step->acquires) send_dispatch(step);
    if (retire(queue)) return COMPLETE;
  }
  return CUT_SHORT;
}

// choose_in_region makes a queue whose step is due the owner, if there is one, and
// reports whether the region goes on. It gives the slot of a pending kernel, or 0.
static bool choose_in_region(struct gpu *gpu, uint64_t region, uint64_t *pending) {
  struct queue *chosen = NULL;
  pthread_mutex_lock(&gpu->lock);
  bool open = tool.region == region && tool.active;
  *pending = 0;
  for (struct queue *queue = gpu->queues; queue; queue = queue->next) {
    if (!queue->first || queue->first->region > region) continue;
    *pending = queue->first->record->slot;
    if (is_due(queue) && (!chosen || queue->first->record->id < chosen->first->record->id)) {
      chosen = queue;
    }
  }
  gpu->owner = chosen;
  pthread_mutex_unlock(&gpu->lock);
  return open || *pending;
}

// follow_region lets every queue into the trace, until the program has closed the
// region and the kernels that it launched there have ended.
static enum outcome follow_region(struct gpu *gpu, uint64_t region, bool recorded) {
  struct pause pause = {0};
  for (uint64_t pending, watched = 0; choose_in_region(gpu, region, &pending);) {
    struct queue *queue = gpu->owner;
    if (queue || pending != watched) watch(gpu, pending ? NOTE_STUCK : 0, watched = pending);
    if (!queue) {
      pause_and_get_elapsed_ms(&pause);
      continue;
    }
    pause = (struct pause){0};
    if (queue->first->acquires) {
      queue->first->acquires = false;
      open_gate(queue);
    } else {
      if (recorded) send_dispatch(queue->first);
      retire(queue);
    }
  }
  unwatch(gpu);
  return COMPLETE;
}

// start_remotely returns the setup that it has started, or null.
static struct setup *start_remotely(struct gpu *gpu, const struct reply *order) {
  if (order->word_count == 0 || order->words[0] == LET_PASS) return NULL;
  struct setup *setup = order->words[0] == TRACE_AIMED ? &gpu->aimed : &gpu->usual;
  watch(gpu, NOTE_SLOW_SETUP, 0);
  pthread_mutex_lock(&gpu->saving);
  bool started =
      tool.active &&
      (setup == &gpu->usual || create_setup(gpu, setup, order->words + 1, order->word_count - 1)) &&
      run_privately(gpu, setup->start, "start a trace on its private queue");
  pthread_mutex_unlock(&gpu->saving);
  return started ? setup : NULL;
}

// save returns when the launcher has written the files and unlocked the GPU. The
// setup is null if nothing was recorded.
static void save(struct gpu *gpu, struct setup *setup, enum outcome outcome, uint64_t slot) {
  pthread_mutex_lock(&gpu->saving);
  if (!tool.active || !setup) outcome = ABANDONED;
  status result = outcome == ABANDONED ? HSA_ERROR : send_streams(setup);
  struct reply verdict;
  if (link_send((struct message){MESSAGE_END, WORDS(gpu->agent, outcome, result),
                                 .bytes = setup ? setup->control : NULL,
                                 .byte_count = setup ? setup->control_size : 0},
                &verdict)) {
    if (verdict.word_count >= 2) {
      pthread_mutex_lock(&gpu->lock);
      tool.shared->kernels[slot].aim = verdict.words[0] ? AIM_OPEN : AIM_GOOD;
      tool.shared->kernels[slot].spares = (uint32_t)verdict.words[1];
      pthread_mutex_unlock(&gpu->lock);
    }
    free(verdict.words);
  }
  // An abandoned trace's commands may yet be run.
  if (setup == &gpu->aimed && outcome != ABANDONED) delete_setup(setup);
  gpu->activity++;
  pthread_mutex_unlock(&gpu->saving);
}

// The start and stop packets are either both in the program's queue, or both on
// the private one.
static void trace(struct queue *queue) {
  struct gpu *gpu = queue->gpu;
  struct reply order;
  if (!lock_gpu(queue, &order)) return;
  bool remote = queue->first->remote;
  uint64_t region = queue->first->region, slot = queue->first->record->slot;
  struct setup *setup = remote ? start_remotely(gpu, &order) : &gpu->usual;
  free(order.words);

  gpu->in_region = region != 0;
  enum outcome outcome = region ? follow_region(gpu, region, setup) : follow_window(queue, setup);
  bool held = outcome == COMPLETE && !region;
  if (remote && setup && !run_privately(gpu, setup->stop, "stop a trace on its private queue")) {
    outcome = ABANDONED;
  }
  save(gpu, setup, outcome, slot);
  gpu->in_region = false;
  if (held) open_gate(queue);
}

void serve(struct queue *queue) {
  const struct step *step = queue->first;
  if (!step->acquires) { // left over from a window that gave way
    if (retire(queue)) open_gate(queue);
  } else if (step->traced) {
    trace(queue);
  } else {
    open_gate(queue);
    if (await(queue, step) == COMPLETE) retire(queue);
  }
}
