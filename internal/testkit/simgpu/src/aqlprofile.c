// A stand-in for aqlprofile's thread-trace interface. It has the habits of the
// real library that a caller must guard against, and writes commands for the
// same registers, so that one simulated GPU serves both.
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef uint32_t status;
enum { ERROR = 0x1000, INVALID_ARGUMENT = 0x1001, OUT_OF_RESOURCES = 0x1008, EXCEPTION = 0x1016 };
enum { PAGE = 4096, MAX_ENGINES = 32, MAX_HANDLES = 4096 };

status hsa_agent_get_info(uint64_t agent, uint32_t attribute, void *value);
status hsa_system_get_major_extension_table(uint16_t, uint16_t, size_t, void *);

typedef status allocator(void **out, uint64_t size, uint32_t flags, void *user);
typedef void releaser(void *memory, void *user);
typedef status copier(void *to, const void *from, size_t size, void *user);

static const struct registers {
  uint32_t base_low, base_high, size, control, on, write_pointer, status, mask;
} registers_by_generation[] = {
    [9] = {0xc330, 0xc337, 0xc331, 0xc336, 1 << 21, 0xc339, 0xc33a, 0xc332},
    [10] = {0x2340, 0, 0x2341, 0x2347, 1, 0x2344, 0x2348, 0x2345},
    [11] = {0xd9e8, 0, 0xd9e9, 0xd9ec, 1, 0xd9ef, 0xd9f4, 0xd9ed},
    [12] = {0xd9e7, 0xd9e8, 0xd9e6, 0xd9ec, 1, 0xd9ef, 0xd9f4, 0xd9ed},
};
enum { SELECT = 0xc200, USERDATA = 0xc342, GFX9_COUNTER_SELECT = 0xd9c0 };
enum { GFX9_COUNTER_CUS = 0xc334, GFX12_STATUS2 = 0xd9f5, QUEUE_TRACE_ENABLE = 0x21e };
#define ALL_ENGINES 0xe0000000

static struct owner {
  releaser *release;
  copier *copy;
  void *user, *control, *data, *commands;
  uint32_t generation, engines, xcds, mask, target_cu, simd, counter_cus, counter_count,
      counters[8];
  uint64_t size, capacity, bases[MAX_ENGINES];
} *owners[MAX_HANDLES];
static _Atomic bool taken[MAX_HANDLES], used;

struct commands {
  uint32_t count, words[4096];
};

// The size of a control record says which library to be: 16 is that of ROCm 7.0,
// 32 that of August 2025, and 40 and 48 are those of 2026.
static uint64_t record_size(void) {
  const char *text = getenv("SIMGPU_RECORD_BYTES");
  return text ? strtoul(text, NULL, 10) : 32;
}
static bool is_rocm_7_0(void) { return record_size() == 16; }
static bool is_of_2026(void) { return record_size() >= 40; }

static void put(struct commands *c, uint32_t opcode, uint32_t count, const uint32_t *words) {
  c->words[c->count++] = 3u << 30 | (count - 1) << 16 | opcode << 8;
  memcpy(c->words + c->count, words, count * sizeof *words);
  c->count += count;
}

static void set(struct commands *c, uint32_t reg, uint32_t value) {
  if (reg >= 0xc000) {
    put(c, 0x79, 2, (uint32_t[]){reg - 0xc000, value});
  } else {
    put(c, 0x40, 5, (uint32_t[]){5 | 4 << 8, value, 0, reg, 0});
  }
}

static void store(struct commands *c, uint32_t reg, uint64_t to) {
  put(c, 0x40, 5, (uint32_t[]){4 | 5 << 8, reg, 0, (uint32_t)to, (uint32_t)(to >> 32)});
}

// fill_packet leaves the header and the completion signal to the caller.
static void fill_packet(uint8_t *packet, const void *commands, uint32_t count) {
  uint64_t address = (uint64_t)commands;
  uint32_t words[14] = {1 << 16,         0xc0023f00, (uint32_t)address, (uint32_t)(address >> 32),
                        count | 1 << 23, 10};
  memcpy(packet + 2, (uint8_t *)words + 2, sizeof words - 2);
}

void aqlprofile_att_delete_packets(uint64_t handle) {
  struct owner *o = owners[handle];
  if (!o) return;
  owners[handle] = NULL;
  void *buffers[] = {o->control, o->data, o->commands};
  for (int i = 0; i < 3; i++) {
    if (buffers[i]) o->release(buffers[i], o->user);
  }
  free(o);
  taken[handle] = false;
}

static void delete_all(void) {
  for (uint64_t handle = 1; handle < MAX_HANDLES; handle++) aqlprofile_att_delete_packets(handle);
}

static struct owner *new_owner(uint64_t *handle, releaser *release, void *user) {
  for (*handle = 1; atomic_exchange(&taken[*handle], true);) {
    if (++*handle == MAX_HANDLES) abort();
  }
  if (!atomic_exchange(&used, true)) {
    void *table[16];
    if (hsa_system_get_major_extension_table(0x202, 1, sizeof table, table) != 0) abort();
    atexit(delete_all);
  }
  struct owner *o = calloc(1, sizeof *o);
  if (!o) abort();
  o->release = release;
  o->user = user;
  return owners[*handle] = o;
}

static status read_parameters(struct owner *o, const uint32_t (*parameters)[2], uint32_t count) {
  for (uint32_t i = 0; i < count; i++) {
    uint32_t id = parameters[i][0], value = parameters[i][1];
    if (id == 0 && value > 15) return ERROR;
    if (id == 0) {
      o->target_cu = value;
    } else if (id == 5) {
      o->mask = value & (uint32_t)((1UL << o->engines) - 1);
    } else if (id == 10) {
      o->size = o->size >> 32 << 32 | value;
    } else if (id == 11 && !is_rocm_7_0()) {
      o->size = (uint32_t)o->size | (uint64_t)value << 32;
    } else if (id == 242 && o->counter_count < 8) {
      o->counters[o->counter_count++] = (value & 0xfffffff) | value >> 28 << 24;
    } else if (id == 8) {
      o->simd = value & 0xf;
    } else if (id == 240) {
      o->counter_cus = value;
    } else if (id != 9 && id != 241) {
      return INVALID_ARGUMENT;
    }
  }
  return 0;
}

static void start_engine(struct commands *c, const struct owner *o, uint32_t engine) {
  const struct registers *r = &registers_by_generation[o->generation];
  uint64_t base = o->bases[engine] / PAGE;
  uint32_t pages = o->mask >> engine & 1 ? (uint32_t)(o->capacity / PAGE) : 1;
  set(c, r->base_low, (uint32_t)base);
  if (r->base_high) set(c, r->base_high, (uint32_t)(base >> 32));
  set(c, r->size, r->base_high ? pages : pages << 8 | (uint32_t)(base >> 32));
  set(c, r->mask,
      o->generation == 9 ? o->simd << 8 | o->target_cu : o->target_cu << 4 | (o->simd & 3));
  set(c, r->control, r->on);
}

static void read_engine(struct commands *c, const struct owner *o, uint32_t engine) {
  const struct registers *r = &registers_by_generation[o->generation];
  uint64_t record = (uint64_t)o->control + engine * record_size();
  store(c, r->status, record);
  store(c, r->write_pointer, record + 8);
  if (o->generation == 12 && is_of_2026()) store(c, GFX12_STATUS2, record + 12);
}

// On gfx9 the engines outside the mask are left alone. Every XCD runs all the
// commands, so those for one engine are fenced off from the other XCDs.
static void for_each_engine(struct commands *c, const struct owner *o,
                            void (*write)(struct commands *, const struct owner *, uint32_t)) {
  uint32_t per_xcd = o->engines / o->xcds;
  for (uint32_t engine = 0; engine < o->engines; engine++) {
    if (o->generation == 9 && !(o->mask >> engine & 1)) continue;
    put(c, 0x23, 1, (uint32_t[]){1u << (24 + engine / per_xcd)});
    uint32_t fenced = c->count;
    set(c, SELECT, engine % per_xcd << 16);
    write(c, o, engine);
    c->words[fenced - 1] |= c->count - fenced;
  }
  set(c, SELECT, ALL_ENGINES);
}

static void write_commands(struct commands *start, struct commands *stop, const struct owner *o) {
  uint32_t control = registers_by_generation[o->generation].control;
  set(start, SELECT, ALL_ENGINES);
  if (o->generation == 9) {
    for (uint32_t i = 0; i < o->counter_count; i++) {
      set(start, GFX9_COUNTER_SELECT + i, o->counters[i]);
    }
    if (o->counter_count) set(start, GFX9_COUNTER_CUS, o->counter_cus);
    set(start, control, 0);
  }
  for_each_engine(start, o, start_engine);
  if (o->generation > 9) put(start, 0x76, 2, (uint32_t[]){QUEUE_TRACE_ENABLE, 1});
  set(start, USERDATA, 0x434f5200);
  set(start, USERDATA, 0x00080201);

  set(stop, SELECT, ALL_ENGINES);
  if (o->generation > 9) put(stop, 0x76, 2, (uint32_t[]){QUEUE_TRACE_ENABLE, 0});
  set(stop, control, 0);
  for_each_engine(stop, o, read_engine);
}

static void divide_buffer(struct owner *o) {
  uint64_t traced = o->mask ? (uint64_t)__builtin_popcount(o->mask) : 1, next = (uint64_t)o->data;
  uint64_t spare = is_of_2026() && (o->generation == 9 || o->generation == 12) ? 0 : PAGE;
  o->capacity = (o->size - (64 - traced) * spare) / traced / PAGE * PAGE;
  for (uint32_t engine = 0; engine < o->engines; engine++) {
    o->bases[engine] = next;
    next += o->mask >> engine & 1 ? o->capacity : spare;
  }
}

struct profile {
  uint64_t agent;
  const uint32_t (*parameters)[2];
  uint32_t count;
};

status aqlprofile_att_create_packets(uint64_t *handle, uint8_t *packets, struct profile profile,
                                     allocator *allocate, releaser *release, copier *copy,
                                     void *user) {
  struct owner *o = new_owner(handle, release, user);
  char name[64];
  hsa_agent_get_info(profile.agent, 0, name);
  hsa_agent_get_info(profile.agent, 0xa00c, &o->engines);
  hsa_agent_get_info(profile.agent, 0xa111, &o->xcds);
  o->generation = name[3] == '9' ? 9 : 10 + (uint32_t)(name[4] - '0');
  o->copy = copy;
  o->size = 192 << 20;
  o->counter_cus = UINT32_MAX;
  status result = read_parameters(o, profile.parameters, profile.count);
  if (!result) result = allocate(&o->control, o->engines * record_size() + 256, 0x07, user);
  if (!result) result = allocate(&o->data, o->size, 0x11, user);
  if (result) return result;

  divide_buffer(o);
  struct commands start = {0}, stop = {0};
  write_commands(&start, &stop, o);
  result = allocate(&o->commands, 4UL * (start.count + stop.count), 0x13, user);
  if (result) return result;
  uint32_t *words = o->commands;
  copy(words, start.words, 4UL * start.count, user);
  copy(words + start.count, stop.words, 4UL * stop.count, user);
  fill_packet(packets, words, start.count);
  fill_packet(packets + 64, words + start.count, stop.count);
  return 0;
}

// The status of every engine counts, whether or not the GPU wrote it, and the
// callbacks' results do not.
status aqlprofile_att_iterate_data(uint64_t handle,
                                   status (*visit)(uint32_t, void *, uint64_t, void *),
                                   void *user) {
  const struct owner *o = handle < MAX_HANDLES ? owners[handle] : NULL;
  if (!o) return INVALID_ARGUMENT;
  bool gfx9 = o->generation == 9, fault = false, full = false;
  for (uint32_t engine = 0; engine < o->engines; engine++) {
    const uint32_t *record = (uint32_t *)((char *)o->control + engine * record_size());
    fault |= record[0] >> (gfx9 ? 28 : 24) & 1;
    full |= gfx9 ? record[0] >> 31 : record[3] & 1;
    if (!(o->mask >> engine & 1)) continue;

    uint64_t size = 32UL * (record[2] & (gfx9 ? 0x3fffffff : 0x1fffffff)), header = gfx9 ? 8 : 0;
    if (o->generation == 11) size = (size - o->bases[engine]) % (1 << 29);
    full |= size >= o->capacity;
    if (size > o->capacity) size = o->capacity;
    uint64_t *bytes = malloc(8 + size);
    if (!bytes) abort();
    *bytes = 0xf8011 | o->target_cu << 20 | engine << 26;
    o->copy((char *)bytes + header, (void *)o->bases[engine], size, o->user);
    visit(engine, bytes, header + size, user);
    free(bytes);
  }
  return fault ? EXCEPTION : full ? OUT_OF_RESOURCES : 0;
}

struct marker {
  uint64_t id, address, size, agent;
  uint32_t flags;
};

status aqlprofile_att_codeobj_marker(uint8_t *packet, uint64_t *handle, struct marker marker,
                                     allocator *allocate, releaser *release, void *user) {
  struct owner *o = new_owner(handle, release, user);
  uint64_t channels[][2] = {{2, marker.address},
                            {3, marker.address >> 32},
                            {1, marker.size},
                            {4, marker.size >> 32},
                            {0, marker.id << 2 | (marker.flags & 3)}};
  struct commands c = {0};
  for (uint32_t i = marker.flags & 1 ? 4 : 0; i < 5; i++) {
    set(&c, SELECT, ALL_ENGINES);
    set(&c, USERDATA, 4 | (uint32_t)channels[i][0] << 8);
    set(&c, USERDATA, (uint32_t)channels[i][1]);
  }
  status result = allocate(&o->commands, 4UL * c.count, 0x03, user);
  if (result) return result;
  memcpy(o->commands, c.words, 4UL * c.count);
  fill_packet(packet, o->commands, c.count);
  return 0;
}

struct v1_profile {
  uint64_t agent, unused[7];
  void *commands;
  uint32_t size;
};

status hsa_ven_amd_aqlprofile_get_info(struct v1_profile *profile, uint32_t attribute,
                                       uint8_t *packet) {
  struct commands c = {0};
  put(&c, 0x76, 2, (uint32_t[]){0x20b, 1});
  if (attribute != 6) return INVALID_ARGUMENT;
  if (!profile->commands) {
    profile->size = 4 * c.count;
    return 0;
  }
  if (profile->size != 4 * c.count) return ERROR;
  memcpy(profile->commands, c.words, profile->size);
  fill_packet(packet, profile->commands, c.count);
  return 0;
}

status hsa_ven_amd_aqlprofile_error_string(const char **text) {
  *text = "";
  return 0;
}

// The runtime refuses a library of another major version.
uint32_t hsa_ven_amd_aqlprofile_version_major(void) { return 2; }
