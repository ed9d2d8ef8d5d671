// The binary interface of the HSA runtime, as far as the tool needs it.
#pragma once

#include "libc.h"

typedef uint32_t status;
typedef uint64_t handle; // of an agent, ISA, pool, signal, executable or symbol

enum { HSA_SUCCESS = 0, HSA_ERROR = 0x1000, HSA_OUT_OF_RESOURCES = 0x1008 };

// Every API table begins like this. Entries are only ever appended.
struct api_table {
  uint32_t major, size, step, reserved;
};
struct root_table {
  struct api_table version, *core, *amd;
};

struct hsa_queue {
  uint32_t type, features;
  struct packet *ring;
  handle doorbell;
  uint32_t size;
};
enum { RING_IN_VRAM = 1, DESCRIPTOR_IN_VRAM = 2 };
enum { QUEUE_MULTI_PRODUCER = 0, QUEUE_COOPERATIVE = 2 };

// One request to hsa_amd_queue_create.
struct queue_descriptor {
  uint16_t version, flags;
  uint8_t engine;
  uint32_t ring_bytes, priority;
  void *on_error, *error_data;
  struct hsa_queue *queue;
  const uint32_t *cu_mask;
  uint32_t type, private_size, cu_mask_bits, reserved[9];
};
_Static_assert(sizeof(struct queue_descriptor) == 96, "descriptor layout");

// An AQL packet.
struct packet {
  union {
    uint16_t header;
    struct {
      uint16_t header, dimensions, workgroup[4];
      uint32_t grid[3], private_size, group_size;
      uint64_t kernel_object;
      const void *arguments;
    } dispatch;
    struct {
      uint16_t header;
      uint8_t format, dimensions;
      uint16_t workgroup[4];
      uint32_t clusters_x;
      uint16_t clusters_y, clusters_z;
      uint8_t cluster[3];
      uint64_t as_in_dispatch[3];
      handle dependency; // must be 0 before the launch
    } extended;          // a vendor packet that launches clusters of workgroups
    struct {
      uint64_t header;
      handle wait[6];
    } barrier;
    struct {
      uint16_t header, format;
      uint32_t opcode, *commands, word_count : 20, flags : 12;
    } jump; // a vendor packet that runs a buffer of PM4 commands
  };
  handle completion;
};
_Static_assert(sizeof(struct packet) == 64, "packet layout");

enum {
  PACKET_TYPE_MASK = 0xff,
  PACKET_VENDOR = 0,
  PACKET_FORMAT_JUMP = 1,
  PACKET_FORMAT_EXTENDED = 3,
  PACKET_DISPATCH = 2,
  PACKET_BARRIER_AND = 3,
  PACKET_AFTER_EARLIER = 0x100,  // the barrier bit
  PACKET_SYSTEM_FENCES = 0x1400, // acquire and release
};

typedef void packet_writer(const struct packet *, uint64_t count);
typedef void packet_handler(const struct packet *, uint64_t count, uint64_t first_index, void *data,
                            packet_writer *);
typedef status visitor(handle, void *data);
typedef status info_getter(handle, uint32_t attribute, void *value);
typedef status symbol_visitor(handle executable, handle agent, handle symbol, void *data);
typedef status table_getter(uint16_t extension, uint16_t major, size_t size, void *table);
typedef status queue_creator(handle agent, uint32_t size, uint32_t type, void *on_error,
                             void *error_data, uint32_t private_size, uint32_t group_size,
                             struct hsa_queue **);

// The runtime's own functions. load.c has their places in the API tables.
struct hsa {
  status (*system_get_info)(uint32_t attribute, void *value);
  table_getter *get_extension_table;
  status (*iterate_agents)(visitor *, void *data);
  status (*iterate_isas)(handle agent, visitor *, void *data);
  status (*iterate_pools)(handle agent, visitor *, void *data);
  info_getter *agent_get_info, *isa_get_info, *pool_get_info, *symbol_get_info;

  status (*pool_allocate)(handle pool, size_t size, uint32_t flags, void **out);
  status (*pool_free)(void *);
  status (*allow_access)(uint32_t count, const handle *agents, const uint32_t *, const void *);
  status (*memory_copy)(void *to, const void *from, size_t size);

  status (*signal_create)(int64_t value, uint32_t count, const handle *consumers, handle *out);
  status (*signal_destroy)(handle);
  int64_t (*signal_load)(handle);
  void (*signal_store)(handle, int64_t value);

  queue_creator *queue_create, *intercept_create;
  status (*queue_create_many)(handle agent, struct queue_descriptor *, uint32_t count);
  status (*intercept_register)(struct hsa_queue *, packet_handler *, void *data);
  status (*queue_destroy)(struct hsa_queue *);
  uint64_t (*queue_add_write_index)(struct hsa_queue *, uint64_t count);
  status (*queue_set_priority)(struct hsa_queue *, uint32_t priority);
  status (*queue_set_cu_mask)(struct hsa_queue *, uint32_t bits, const uint32_t *mask);
  status (*queue_set_profiling)(struct hsa_queue *, int enable);

  status (*executable_freeze)(handle, const char *options);
  status (*executable_destroy)(handle);
  status (*iterate_symbols)(handle executable, handle agent, symbol_visitor *, void *data);

  struct {
    void *unused[3];
    status (*iterate_objects)(handle executable, status (*)(handle, handle, void *), void *data);
    info_getter *object_get_info;
  } loader;
};
extern struct hsa hsa;

enum { EXTENSION_LOADER = 0x201, EXTENSION_AQLPROFILE = 0x202 };
