// Everything that touches aqlprofile, the library that writes the commands
// which start and stop the trace unit. No other file knows of it.
#include "tool.h"

enum {
  BUFFER_HOST_ACCESS = 2,
  ALLOCATE_EXECUTABLE = 4, // the command processor fetches from these buffers
  PAGE = 4096,
  INFO_ENABLE_COMMAND = 6,
  CONTROL_TRAILER = 256,
  // Registers of a queue, as SET_SH_REG numbers them.
  COMPUTE_PERFCOUNT_ENABLE = 0x20b,
  COMPUTE_THREAD_TRACE_ENABLE = 0x21e,
};

struct profile {
  handle agent;
  const uint64_t *parameters; // an id in the low half, its value in the high half
  uint32_t count;
};
struct marker_data {
  uint64_t id, address, size;
  handle agent;
  uint32_t flags;
};
enum { MARKER_FROM_START = 2 };
struct v1_profile {
  handle agent;
  uint64_t unused[7];
  void *commands;
  uint32_t command_size;
};

typedef status allocator(void **out, uint64_t size, uint32_t flags, void *user);
typedef void releaser(void *memory, void *user);
typedef status copier(void *to, const void *from, size_t size, void *user);
typedef status stream_visitor(uint32_t engine, void *data, uint64_t size, void *user);

static struct {
  status (*create_packets)(handle *, struct packet *start_and_stop, struct profile, allocator *,
                           releaser *, copier *, void *user);
  status (*iterate_data)(handle, stream_visitor *, void *user);
  status (*create_marker)(struct packet *, handle *, struct marker_data, allocator *, releaser *,
                          void *user);
  void (*delete_packets)(handle);
  status (*get_info)(struct v1_profile *, uint32_t attribute, void *value);
  status (*error_string)(const char **);
} aqlprofile;

static void *_Atomic loaded;
static bool used;

bool aqlprofile_was_used(void) { return used; }

static bool find_functions(void *library) {
  return (aqlprofile.create_packets = dlsym(library, "aqlprofile_att_create_packets")) &&
         (aqlprofile.iterate_data = dlsym(library, "aqlprofile_att_iterate_data")) &&
         (aqlprofile.create_marker = dlsym(library, "aqlprofile_att_codeobj_marker")) &&
         (aqlprofile.delete_packets = dlsym(library, "aqlprofile_att_delete_packets")) &&
         (aqlprofile.get_info = dlsym(library, "hsa_ven_amd_aqlprofile_get_info")) &&
         (aqlprofile.error_string = dlsym(library, "hsa_ven_amd_aqlprofile_error_string"));
}

// aqlprofile aborts unless the runtime gives it a table of its own functions.
// The runtime knows the library by one name only, which wheels and many packages
// lack, and newer runtimes look for it before they load any tool.
status hook_get_extension_table(uint16_t extension, uint16_t major, size_t size, void *table) {
  status result = hsa.get_extension_table(extension, major, size, table);
  if (result == HSA_SUCCESS || extension != EXTENSION_AQLPROFILE || !loaded || !table)
    return result;
#define V1(name) "hsa_ven_amd_aqlprofile_" #name
  static const char *const names[] = {V1(version_major),
                                      V1(version_minor),
                                      V1(error_string),
                                      V1(validate_event),
                                      V1(start),
                                      V1(stop),
                                      V1(read),
                                      V1(legacy_get_pm4),
                                      V1(get_info),
                                      V1(iterate_data),
                                      V1(iterate_event_ids),
                                      V1(iterate_event_coord),
                                      V1(att_marker)};
  memset(table, 0, size);
  for (size_t i = 0; i < size / sizeof(void *) && i < sizeof names / sizeof *names; i++) {
    ((void **)table)[i] = dlsym(loaded, names[i]);
  }
  return HSA_SUCCESS;
}

// load_library checks the two conditions under which aqlprofile would abort
// the process on first use.
static bool load_library(void) {
  if (used) return true;
  void *library = dlopen(tool.aqlprofile_path, RTLD_NOW);
  if (!library || !find_functions(library)) {
    note(NOTE_AQLPROFILE_UNLOADABLE, 0, 0, dlerror());
    return false;
  }
  struct symbol_info ours, theirs;
  if (dladdr(hsa.system_get_info, &ours) && dladdr(dlsym(library, "hsa_init"), &theirs) &&
      ours.base != theirs.base) {
    note(NOTE_TWO_RUNTIMES, 0, 0, theirs.file);
    return false;
  }
  void *v1_table[32];
  loaded = library;
  table_getter *as_it_asks = dlsym(library, "hsa_system_get_major_extension_table");
  status result =
      as_it_asks ? as_it_asks(EXTENSION_AQLPROFILE, 1, sizeof v1_table, v1_table) : HSA_SUCCESS;
  if (result != HSA_SUCCESS) {
    note(NOTE_AQLPROFILE_UNREACHABLE, 0, result, NULL);
    return false;
  }
  used = true;
  return true;
}

// Pool memory is aligned to a page, as the trace buffer must be.
static status allocate_pages(handle pool, uint64_t size, void **out) {
  return hsa.pool_allocate(pool, (size + PAGE - 1) / PAGE * PAGE, ALLOCATE_EXECUTABLE, out);
}

// The memory is cleared, because aqlprofile reads the status of every engine from
// the control buffer, also of those that never write theirs.
static status allocate_on_host(struct gpu *gpu, uint64_t size, void **out) {
  status result = allocate_pages(gpu->usual.plan.host_pool, size, out);
  if (result != HSA_SUCCESS) return result;
  result = hsa.allow_access(1, &gpu->agent, NULL, *out);
  if (result == HSA_SUCCESS) {
    memset(*out, 0, size);
  } else {
    hsa.pool_free(*out);
  }
  return result;
}

static status allocate(void **out, uint64_t size, uint32_t flags, void *data) {
  struct setup *setup = data;
  struct gpu *gpu = setup->gpu;
  if (flags & BUFFER_HOST_ACCESS) {
    status result = allocate_on_host(gpu, size, out);
    if (result == HSA_SUCCESS && !setup->control) { // the first request is for that
      setup->control = *out;
      setup->control_size = size;
    }
    return result;
  }
  if (gpu->ready && size <= gpu->buffer_size) {
    *out = gpu->buffer;
    return HSA_SUCCESS;
  }
  status result = allocate_pages(setup->plan.device_pool, size, out);
  if (result == HSA_SUCCESS && !gpu->ready) {
    gpu->buffer = *out;
    gpu->buffer_size = size;
  }
  return result;
}

// aqlprofile's static destructors call this too: at exit, when the runtime may
// be gone, and in forked children, where freeing GPU memory aborts.
static void release(void *memory, void *data) {
  const struct setup *setup = data;
  bool shared = setup->gpu->ready && memory == setup->gpu->buffer;
  if (tool.active && getpid() == tool.pid && !shared) hsa.pool_free(memory);
}

// aqlprofile ignores the result, hence copy_failed.
static status copy(void *to, const void *from, size_t size, void *data) {
  struct setup *setup = data;
  setup->copied_from = from;
  status result = size ? hsa.memory_copy(to, from, size) : HSA_SUCCESS;
  if (result != HSA_SUCCESS) {
    setup->copy_failed = true;
    succeeded(result, setup->gpu->agent, "copy GPU memory");
  }
  return result;
}

static bool accepted(status result, const struct gpu *gpu) {
  if (result == HSA_SUCCESS) return true;
  const char *reason = NULL;
  aqlprofile.error_string(&reason);
  note(NOTE_AQLPROFILE_REFUSED, gpu->agent, result, reason);
  return false;
}

// create_enable_packet makes the packet that lets a queue's waves be counted.
static status create_enable_packet(struct gpu *gpu) {
  struct v1_profile profile = {.agent = gpu->agent};
  status result = aqlprofile.get_info(&profile, INFO_ENABLE_COMMAND, NULL);
  if (result != HSA_SUCCESS) return result;
  result = allocate_on_host(gpu, profile.command_size, &profile.commands);
  if (result != HSA_SUCCESS) return result;
  return aqlprofile.get_info(&profile, INFO_ENABLE_COMMAND, &gpu->enable_counting);
}

// A start packet sets the trace switch of its own queue only. aqlprofile has no
// packet for the switch alone, so these are its enable packet with another register.
static status create_switch_packets(struct gpu *gpu) {
  const struct packet *model = &gpu->enable_counting;
  if (!gpu->usual.plan.has_trace_switch || model->jump.word_count != 3 ||
      (uint16_t)model->jump.commands[1] != COMPUTE_PERFCOUNT_ENABLE) {
    return HSA_SUCCESS;
  }
  struct packet *packets[] = {&gpu->switch_off, &gpu->switch_on};
  for (uint32_t on = 0; on <= 1; on++) {
    void *memory;
    status result = allocate_on_host(gpu, 3 * sizeof(uint32_t), &memory);
    if (result != HSA_SUCCESS) return result;
    uint32_t *commands = memory;
    commands[0] = model->jump.commands[0];
    commands[1] = model->jump.commands[1] - COMPUTE_PERFCOUNT_ENABLE + COMPUTE_THREAD_TRACE_ENABLE;
    commands[2] = on;
    *packets[on] = *model;
    packets[on]->header = PACKET_VENDOR | PACKET_AFTER_EARLIER;
    packets[on]->jump.commands = commands;
  }
  return HSA_SUCCESS;
}

bool create_setup(struct gpu *gpu, struct setup *setup, const uint64_t *plan, uint64_t word_count) {
  enum { FIXED_WORDS = sizeof(struct plan) / sizeof *plan };
  *setup = (struct setup){.gpu = gpu, .plan = *(const struct plan *)plan};
  struct profile profile = {gpu->agent, plan + FIXED_WORDS, (uint32_t)word_count - FIXED_WORDS};
  struct packet packets[2] = {0};
  status result =
      aqlprofile.create_packets(&setup->owner, packets, profile, allocate, release, copy, setup);
  setup->start = packets[0];
  setup->stop = packets[1];
  setup->start.header = setup->stop.header = PACKET_VENDOR | PACKET_AFTER_EARLIER;
  return accepted(result, gpu) && !setup->copy_failed;
}

void delete_setup(struct setup *setup) { aqlprofile.delete_packets(setup->owner); }

// prepare_gpu reports whether the GPU can be traced. It runs with the first
// queue and no sooner, so that a program which only looks at the GPUs neither
// loses memory nor binds aqlprofile to agents that it is about to shut down.
bool prepare_gpu(struct gpu *gpu) {
  static mutex preparing;
  pthread_mutex_lock(&preparing);
  struct reply plan;
  if (!gpu->planned && link_send((struct message){MESSAGE_PLAN, WORDS(gpu->agent)}, &plan)) {
    gpu->ready = plan.word_count > 0 && load_library() &&
                 create_setup(gpu, &gpu->usual, plan.words, plan.word_count) &&
                 accepted(create_enable_packet(gpu), gpu) &&
                 accepted(create_switch_packets(gpu), gpu) && start_worker(gpu);
    if (used) drain_at_exit();
    if (gpu->ready) note(NOTE_READY, gpu->agent, 0, NULL);
    free(plan.words);
  }
  gpu->planned = true;
  pthread_mutex_unlock(&preparing);
  return gpu->ready;
}

static status allocate_on_heap(void **out, uint64_t size, uint32_t flags, void *unused) {
  (void)flags, (void)unused;
  return (*out = malloc(size)) ? HSA_SUCCESS : HSA_OUT_OF_RESOURCES;
}

static void release_to_heap(void *memory, void *unused) {
  (void)unused;
  free(memory);
}

// append_marker adds one object's commands to those of a jump packet, which are
// on the heap.
static bool append_marker(struct packet *all, const struct marker_data *data) {
  enum { MOST_WORDS = (1 << 20) - 1 };
  struct packet one = {0};
  handle owner;
  if (aqlprofile.create_marker(&one, &owner, *data, allocate_on_heap, release_to_heap, NULL)) {
    return false;
  }
  uint32_t before = all->jump.word_count, total = before + one.jump.word_count, *commands = NULL;
  if (one.jump.format == PACKET_FORMAT_JUMP && total <= MOST_WORDS) {
    commands = realloc(all->jump.commands, total * sizeof *commands);
  }
  if (commands) {
    memcpy(commands + before, one.jump.commands, one.jump.word_count * sizeof *commands);
    *all = one;
    all->jump.commands = commands;
    all->jump.word_count = total & MOST_WORDS;
  }
  aqlprofile.delete_packets(owner);
  return commands != NULL;
}

// announce returns one packet with the markers of the objects from first on, or
// null. With a packet for each, a framework's hundreds of objects could make a
// rewrite longer than the ring. The caller holds the GPU's lock.
struct announcement *announce(struct gpu *gpu, const struct code_object *first, bool from_start) {
  if (from_start && gpu->of_all_objects) return gpu->of_all_objects;
  struct packet packet = {0};
  const struct code_object *object = first;
  for (; object; object = object->next) {
    struct marker_data data = {object->id, object->delta, object->size, gpu->agent,
                               from_start ? MARKER_FROM_START : 0};
    if (!append_marker(&packet, &data)) break;
  }
  size_t size = packet.jump.word_count * sizeof *packet.jump.commands;
  struct announcement *made = object ? NULL : malloc(sizeof *made);
  void *visible = NULL;
  if (made && allocate_on_host(gpu, size, &visible) == HSA_SUCCESS) {
    *made = (struct announcement){gpu->announcements, packet};
    made->packet.jump.commands = memcpy(visible, packet.jump.commands, size);
    gpu->announcements = made;
    if (from_start) gpu->of_all_objects = made;
  } else {
    free(made);
    made = NULL;
  }
  free(packet.jump.commands);
  return made;
}

// free_old_announcements may run only when no step is pending. The caller holds
// the GPU's lock.
void free_old_announcements(struct gpu *gpu) {
  for (struct announcement **link = &gpu->announcements; *link;) {
    struct announcement *announcement = *link;
    if (announcement == gpu->of_all_objects) {
      link = &announcement->next;
      continue;
    }
    *link = announcement->next;
    release(announcement->packet.jump.commands, &gpu->usual);
    free(announcement);
  }
}

// written_bytes reads an engine's write pointer where aqlprofile may misread it.
// The pointer counts from zero or from the buffer's address. The reading that fits
// the buffer holds; if none does, the buffer has filled.
static uint64_t written_bytes(const struct setup *setup, uint32_t engine) {
  enum { POINTER_WORD = 2, POINTER_UNIT = 32 };
  const uint64_t wrap = (uint64_t)POINTER_UNIT << 29, capacity = setup->plan.doubtful_capacity;
  uint64_t record_size = (setup->control_size - CONTROL_TRAILER) / setup->plan.engines;
  const uint32_t *record = (const uint32_t *)((char *)setup->control + engine * record_size);
  uint64_t from_zero = (uint64_t)record[POINTER_WORD] * POINTER_UNIT % wrap;
  uint64_t from_base = (from_zero - (uintptr_t)setup->copied_from) % wrap;
  if (from_zero <= capacity) return from_zero;
  return from_base <= capacity ? from_base : capacity;
}

static status send_stream(uint32_t engine, void *bytes, uint64_t size, void *data) {
  struct setup *setup = data;
  void *again = NULL;
  if (setup->plan.doubtful_capacity && setup->copied_from && written_bytes(setup, engine) != size) {
    size = written_bytes(setup, engine);
    bytes = again = malloc(size + 1);
    setup->copy_failed = !again || copy(again, setup->copied_from, size, setup) != HSA_SUCCESS;
    setup->resized = true;
  }
  unwatch(setup->gpu);
  // After a failed copy the buffer holds another engine's data.
  if (!setup->copy_failed) {
    link_send((struct message){MESSAGE_STREAM, WORDS(setup->gpu->agent, engine), .bytes = bytes,
                               .byte_count = size},
              NULL);
  }
  free(again);
  setup->copy_failed = false;
  setup->copied_from = NULL;
  watch(setup->gpu, NOTE_SLOW_COPY, 0);
  return HSA_SUCCESS;
}

status send_streams(struct setup *setup) {
  setup->copied_from = NULL;
  setup->resized = false;
  watch(setup->gpu, NOTE_SLOW_COPY, 0);
  status result = aqlprofile.iterate_data(setup->owner, send_stream, setup);
  unwatch(setup->gpu);
  // A wrong size may have looked like a full buffer.
  return setup->resized && result == HSA_OUT_OF_RESOURCES ? HSA_SUCCESS : result;
}
