// A stand-in for the amdgpu compute driver, preloaded under the real runtime.
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

enum { FIRST_GPU_ID = 1000, MAX_QUEUES = 256 };

struct queue {
  bool live;
  uint32_t gpu, serial;
  uint64_t ring, slots, read_pointer, write_pointer, next;
  uint64_t announced; // the write index when the doorbell last rang
  uint64_t last_run;  // when a packet last ran, in nanoseconds
  volatile uint64_t *doorbell;
};

// driver_lock guards the queues and the allocations.
extern pthread_mutex_t driver_lock;
extern struct queue queues[MAX_QUEUES];

// gpu_memory returns where a range of GPU addresses is in this process. It ends
// the process if that GPU has no access to the range.
void *gpu_memory(uint32_t gpu, uint64_t address, uint64_t size);

__attribute__((noreturn, format(printf, 1, 2))) void die(const char *format, ...);

int event_ioctl(unsigned number, void *arguments);
void set_event(uint32_t id);
void start_processor(void);
uint64_t nanoseconds(void);
