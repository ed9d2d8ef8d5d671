// State and functions shared by the parts of the tool library.
// docs/capture-internals.md explains the design.
#pragma once

#include "hsa.h"
#include "link.h"

// What the launcher asks for in its first reply.
struct settings {
  uint64_t count_only, serialize_all, consecutive, regions, awaits_trigger, spare_launches;
  uint64_t argument_limit, watchdog_ms, kernel_slots;
  struct range {
    uint64_t first, last;
  } iterations[]; // ends with a range whose first is 0
};

// Whether a kernel's launches can use the start and stop packets that were made
// for the GPU. If not, the launcher chooses the target when their turn comes.
enum aim { AIM_UNTRIED, AIM_OPEN, AIM_GOOD };

// Memory shared with the launcher, so that the counts outlive a crash.
struct shared {
  _Atomic uint64_t triggers; // the one field that the launcher writes
  _Atomic uint64_t picked;   // launches that were to be traced
  struct kernel_state {
    _Atomic uint64_t launches;
    _Atomic uint64_t since_trigger; // a trigger's number, and below it the launches since then
    _Atomic uint32_t aim;
    _Atomic uint32_t spares; // how many more launches to hold, in case a trace misses
  } kernels[];               // by slot; slot 0 stands for all unknown kernels
};

struct tool {
  _Atomic bool active; // false without a launcher, in a forked child, and once exit has begun
  int pid;
  const struct settings *settings;
  const char *aqlprofile_path;
  struct gpu *gpus; // fixed once OnLoad has returned
  struct shared *shared;
  _Atomic uint64_t region; // the number of the open roctx region, or 0
};
extern struct tool tool;

struct code_object {
  struct code_object *next; // in order of id
  handle executable;
  uint64_t id, delta, base, size;
};

// An announcement writes the ids and addresses of code objects into the trace.
struct announcement {
  struct announcement *next;
  struct packet packet;
};

// The words of MESSAGE_DISPATCH.
struct dispatch_record {
  uint64_t agent, id, slot, iteration, picked, grid[3], workgroup[3], group_size, private_size;
  uint64_t announced[]; // the code objects whose markers precede the dispatch
};

// A step is a rewritten dispatch that the worker has yet to see through.
struct step {
  struct step *next;
  bool traced;
  bool spare;            // traced only if an earlier launch of its kernel missed the target
  bool remote;           // its start and stop packets go on the private queue
  bool acquires;         // waits at the gate for its turn on the GPU
  bool holds;            // waits at the gate again, until the trace is saved
  int64_t arrived, done; // the values of the progress signal that tell so
  uint64_t region;
  uint32_t announced_count, argument_bytes;
  char *arguments;
  struct dispatch_record *record;
};

struct queue {
  struct queue *next;
  struct gpu *gpu;
  struct hsa_queue *hsa;
  bool traceable;
  _Atomic bool abandoned; // the worker must stop waiting for it

  // The GPU decrements progress at each point that the worker waits for. It
  // passes the gate when that is 0, and closes it again by decrementing it.
  handle progress, gate;

  // For the handler alone, which the runtime never runs twice at once for a queue.
  struct packet *output; // as long as the ring
  uint64_t output_count;

  // Written under the GPU's lock.
  int64_t scheduled; // what progress will be when every step is done
  struct step *first, *last;
  _Atomic uint64_t window_left; // dispatches that may still join a trace of consecutive kernels
  uint64_t newest_announced, newest_region;
};

// The reply to MESSAGE_PLAN, before aqlprofile's parameters.
struct plan {
  handle host_pool, device_pool;
  uint64_t engines;
  uint64_t has_trace_switch;  // a queue's waves are traced only if one of its registers says so
  uint64_t doubtful_capacity; // an engine's, if aqlprofile may get its size wrong; else 0
};

// A setup is what aqlprofile has made for one choice of engines and target CU.
struct setup {
  struct gpu *gpu;
  handle owner;
  struct packet start, stop;
  void *control;
  uint64_t control_size;
  struct plan plan;

  // Of the trace that is being read back.
  const void *copied_from;
  bool copy_failed, resized;
};

struct gpu {
  struct gpu *next;
  handle agent;

  // Set once, with the first queue.
  bool planned;
  _Atomic bool ready;
  struct setup usual;
  void *buffer; // for trace data; every setup uses it
  uint64_t buffer_size;
  struct packet enable_counting, switch_on, switch_off; // set registers of a queue
  unsigned long worker;

  // For the worker alone.
  struct setup aimed; // lives for one trace
  struct queue private_queue;

  semaphore wake;
  _Atomic bool quit;
  _Atomic uint64_t activity; // changes whenever the worker gets something done
  mutex saving;              // held while the worker is inside aqlprofile
  _Atomic bool in_region;
  _Atomic uint64_t watched; // what the worker is waiting for
  struct {
    uint64_t watched, since_ms;
    bool reported;
  } seen; // by the monitor

  mutex lock; // never held across I/O
  struct queue *queues;
  struct queue *_Atomic owner; // the queue whose turn it is; only the worker changes it
  struct code_object *objects;
  struct announcement *announcements;
  struct announcement *of_all_objects; // one of them, or null after any load or unload
};

// load.c
#define EXPORT __attribute__((visibility("default")))
void drain_at_exit(void);

// inventory.c
void take_inventory(void);
struct gpu *find_gpu(handle agent);

// kernels.c
struct kernel {
  uint32_t slot, selected, argument_bytes;
};
struct kernel find_kernel(uint64_t object);
void add_kernel(uint64_t object, struct kernel);
void remove_kernels(uint64_t base, uint64_t size);

// executable.c
void forget_executables(void);
status hook_executable_freeze(handle executable, const char *options);
status hook_executable_destroy(handle executable);

// aqlprofile.c
bool aqlprofile_was_used(void);
table_getter hook_get_extension_table;
bool prepare_gpu(struct gpu *);
bool create_setup(struct gpu *, struct setup *, const uint64_t *plan, uint64_t word_count);
void delete_setup(struct setup *);
struct announcement *announce(struct gpu *, const struct code_object *first, bool from_start);
void free_old_announcements(struct gpu *);
status send_streams(struct setup *);

// queue.c
queue_creator hook_queue_create;
status hook_queue_create_many(handle agent, struct queue_descriptor *, uint32_t count);
status hook_queue_destroy(struct hsa_queue *);
void submit(struct hsa_queue *, struct packet);
bool run_privately(struct gpu *, struct packet, const char *action);

// rewrite.c
packet_handler rewrite_packets;

// worker.c
bool start_worker(struct gpu *);
void stop_worker(struct gpu *);
void drain(struct gpu *, const struct queue *only);
void abandon(struct queue *);

// trace.c
bool is_due(const struct queue *);
void serve(struct queue *);

// roctx.c
void split_region(void);
void close_region(void);

// selftest.c
void run_selftest(void *runtime, const char *paths);

// monitor.c
extern mutex ringing; // held while the monitor uses the lists of queues
bool start_thread(unsigned long *, void *(*run)(void *), void *data);
void start_monitor(void);
void stop_monitor(void);
void watch(struct gpu *, enum note_kind, uint64_t slot);
void unwatch(struct gpu *);

// A pause sleeps between two looks at a signal: briefly at first, then longer.
struct pause {
  uint64_t since_ms, rounds;
};
uint64_t pause_and_get_elapsed_ms(struct pause *);

static inline bool reached(const struct queue *queue, int64_t progress) {
  return hsa.signal_load(queue->progress) <= progress;
}
