// The driver's events, on which the runtime sleeps until a signal changes.
#include "driver.h"

#include <errno.h>
#include <linux/kfd_ioctl.h>
#include <string.h>
#include <time.h>

enum { MAX_EVENTS = 4096 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static struct event {
  bool live, marked, auto_reset, has_age;
  uint64_t age;
} events[MAX_EVENTS];

void set_event(uint32_t id) {
  pthread_mutex_lock(&lock);
  events[id].marked = true;
  events[id].age++;
  pthread_cond_broadcast(&changed);
  pthread_mutex_unlock(&lock);
}

static int create(struct kfd_ioctl_create_event_args *request) {
  uint32_t id = 1;
  while (events[id].live) {
    if (++id == MAX_EVENTS) return ENOMEM;
  }
  events[id] = (struct event){.live = true,
                              .auto_reset = request->auto_reset,
                              .has_age = request->event_type == KFD_IOC_EVENT_SIGNAL,
                              .age = 1};
  request->event_id = request->event_slot_index = request->event_trigger_data = id;
  if (!request->event_page_offset) request->event_page_offset = 1UL << 40;
  return 0;
}

// A waiter on a signal event passes the age that it last saw in its first 8 bytes.
static bool is_ready(const struct kfd_event_data *waiter) {
  const struct event *event = &events[waiter->event_id];
  uint64_t seen;
  memcpy(&seen, waiter, sizeof seen);
  return event->marked || (event->has_age && seen && seen != event->age);
}

static void wait_for(struct kfd_ioctl_wait_events_args *request) {
  struct kfd_event_data *waiters = (void *)request->events_ptr;
  struct timespec deadline;
  clock_gettime(CLOCK_REALTIME, &deadline);
  long late = deadline.tv_nsec + request->timeout % 1000 * 1000000L;
  deadline.tv_sec += request->timeout / 1000 + late / 1000000000;
  deadline.tv_nsec = late % 1000000000;

  request->wait_result = KFD_IOC_WAIT_RESULT_TIMEOUT;
  for (;;) {
    uint32_t ready = 0;
    for (uint32_t i = 0; i < request->num_events; i++) ready += is_ready(&waiters[i]);
    if (request->wait_for_all ? ready == request->num_events : ready > 0) break;
    if (pthread_cond_timedwait(&changed, &lock, &deadline) == ETIMEDOUT) return;
  }
  request->wait_result = KFD_IOC_WAIT_RESULT_COMPLETE;
  for (uint32_t i = 0; i < request->num_events; i++) {
    struct event *event = &events[waiters[i].event_id];
    if (!is_ready(&waiters[i])) continue;
    if (event->has_age) memcpy(&waiters[i], &event->age, sizeof event->age);
    if (event->auto_reset) event->marked = false;
  }
}

int event_ioctl(unsigned number, void *arguments) {
  const uint32_t *id = arguments;
  if (number == _IOC_NR(AMDKFD_IOC_SET_EVENT)) {
    set_event(*id);
    return 0;
  }
  int error = 0;
  pthread_mutex_lock(&lock);
  if (number == _IOC_NR(AMDKFD_IOC_CREATE_EVENT)) error = create(arguments);
  if (number == _IOC_NR(AMDKFD_IOC_DESTROY_EVENT)) events[*id].live = false;
  if (number == _IOC_NR(AMDKFD_IOC_RESET_EVENT)) events[*id].marked = false;
  if (number == _IOC_NR(AMDKFD_IOC_WAIT_EVENTS)) wait_for(arguments);
  pthread_mutex_unlock(&lock);
  return error;
}
