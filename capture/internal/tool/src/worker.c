// One thread for each GPU gives its queues their turns and saves their traces.
//
// A queue gets its turn when it has arrived at its gate on the GPU, not in the
// order of submission: the first dispatch submitted may be waiting for work
// that is queued behind the second.
#include "tool.h"

// choose makes the queue whose due step is oldest the GPU's owner. It returns the
// oldest step of all, or null. The caller holds the lock.
static const struct step *choose(struct gpu *gpu) {
  const struct step *oldest = NULL;
  for (struct queue *queue = gpu->queues; queue; queue = queue->next) {
    if (!queue->first) continue;
    uint64_t id = queue->first->record->id;
    if (!oldest || id < oldest->record->id) oldest = queue->first;
    if (is_due(queue) && (!gpu->owner || id < gpu->owner->first->record->id)) gpu->owner = queue;
  }
  return oldest;
}

static void *work(void *data) {
  struct gpu *gpu = data;
  for (struct pause pause = {0}; !gpu->quit;) {
    pthread_mutex_lock(&gpu->lock);
    const struct step *oldest = choose(gpu);
    if (!oldest) free_old_announcements(gpu);
    if (oldest && pause.rounds == 0) watch(gpu, NOTE_NOT_BEGUN, oldest->record->slot);
    pthread_mutex_unlock(&gpu->lock);
    if (oldest && !gpu->owner) {
      pause_and_get_elapsed_ms(&pause);
      continue;
    }
    pause = (struct pause){0};
    if (oldest) {
      serve(gpu->owner);
      gpu->owner = NULL;
    } else {
      unwatch(gpu);
      sem_wait(&gpu->wake);
    }
  }
  return NULL;
}

bool start_worker(struct gpu *gpu) {
  sem_init(&gpu->wake, 0, 0);
  return start_thread(&gpu->worker, work, gpu);
}

void stop_worker(struct gpu *gpu) {
  if (!gpu->ready) return;
  while (gpu->queues) abandon(gpu->queues);
  gpu->quit = true;
  sem_post(&gpu->wake);
  pthread_join(gpu->worker, NULL);
  if (gpu->private_queue.hsa) hsa.queue_destroy(gpu->private_queue.hsa);
}

// close_windows reports whether the worker has anything left to do.
static bool close_windows(struct gpu *gpu, const struct queue *only) {
  pthread_mutex_lock(&gpu->lock);
  bool busy = !only && gpu->in_region;
  for (struct queue *queue = gpu->queues; queue; queue = queue->next) {
    if (only && queue != only) continue;
    queue->window_left = 0;
    busy |= queue->first || queue == gpu->owner;
  }
  pthread_mutex_unlock(&gpu->lock);
  return busy;
}

// drain waits for the pending traces of one queue, or of all, for as long as
// the worker makes progress.
void drain(struct gpu *gpu, const struct queue *only) {
  struct pause pause = {0};
  for (uint64_t seen = gpu->activity; close_windows(gpu, only);) {
    bool late = pause_and_get_elapsed_ms(&pause) > tool.settings->watchdog_ms;
    if (late) { // writing a large trace is not being stuck
      pthread_mutex_lock(&gpu->saving);
      pthread_mutex_unlock(&gpu->saving);
    }
    if (gpu->activity != seen) {
      seen = gpu->activity;
      pause = (struct pause){0};
    } else if (late) {
      return;
    }
  }
}

// abandon returns once our threads will never touch the queue again.
void abandon(struct queue *queue) {
  struct gpu *gpu = queue->gpu;
  pthread_mutex_lock(&ringing);
  pthread_mutex_lock(&gpu->lock);
  queue->abandoned = true;
  queue->window_left = 0;
  struct queue **link = &gpu->queues;
  while (*link != queue) link = &(*link)->next;
  *link = queue->next;
  pthread_mutex_unlock(&gpu->lock);
  pthread_mutex_unlock(&ringing);
  for (struct pause pause = {0}; gpu->owner == queue;) pause_and_get_elapsed_ms(&pause);
}
