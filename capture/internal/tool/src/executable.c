// Follows code objects and their kernels as the program loads and unloads them.
#include "tool.h"

enum {
  OBJECT_KIND = 2,
  OBJECT_AGENT = 3,
  OBJECT_IMAGE = 5,
  OBJECT_IMAGE_SIZE = 6,
  OBJECT_LOAD_DELTA = 8,
  OBJECT_LOAD_BASE = 9,
  OBJECT_LOAD_SIZE = 10,
  OBJECT_URI_SIZE = 11,
  OBJECT_URI = 12,
  KIND_AGENT = 2,

  SYMBOL_TYPE = 0,
  SYMBOL_NAME_SIZE = 1,
  SYMBOL_NAME = 2,
  SYMBOL_ARGUMENT_BYTES = 11,
  SYMBOL_KERNEL_OBJECT = 22,
  TYPE_KERNEL = 1,
};

static mutex loading; // guards the counters here and writes to the kernel table
static uint64_t last_id, last_slot;

void forget_executables(void) {
  last_id = last_slot = 0;
  remove_kernels(0, UINT64_MAX);
}

// number reads an attribute of up to 64 bits.
static uint64_t number(info_getter *get, handle subject, uint32_t attribute) {
  uint64_t value = 0;
  get(subject, attribute, &value);
  return value;
}

// The kernels of one code object. Until there is room, they are only measured.
struct listing {
  const struct code_object *object;
  uint64_t count, name_bytes;
  struct listed {
    uint64_t address, argument_bytes;
  } *kernels;
  char *names; // each ends with a NUL
};

static status list_kernel(handle executable, handle agent, handle symbol, void *data) {
  (void)executable, (void)agent;
  struct listing *listing = data;
  if (number(hsa.symbol_get_info, symbol, SYMBOL_TYPE) != TYPE_KERNEL) return HSA_SUCCESS;
  uint64_t address = number(hsa.symbol_get_info, symbol, SYMBOL_KERNEL_OBJECT);
  if (address - listing->object->base >= listing->object->size) return HSA_SUCCESS;
  if (listing->names) {
    listing->kernels[listing->count] =
        (struct listed){address, number(hsa.symbol_get_info, symbol, SYMBOL_ARGUMENT_BYTES)};
    hsa.symbol_get_info(symbol, SYMBOL_NAME, listing->names + listing->name_bytes);
  }
  listing->count++;
  listing->name_bytes += number(hsa.symbol_get_info, symbol, SYMBOL_NAME_SIZE) + 1;
  return HSA_SUCCESS;
}

static void register_kernels(const struct code_object *object, handle agent) {
  struct listing size = {.object = object};
  hsa.iterate_symbols(object->executable, agent, list_kernel, &size);
  if (size.count == 0) return;
  bool fits = last_slot + size.count < tool.settings->kernel_slots;
  struct listed *room = fits ? calloc(1, size.count * sizeof *room + size.name_bytes) : NULL;
  if (!room) {
    succeeded(HSA_OUT_OF_RESOURCES, agent, "register the kernels of a code object");
    return;
  }
  struct listing listing = {object, .kernels = room, .names = (char *)(room + size.count)};
  hsa.iterate_symbols(object->executable, agent, list_kernel, &listing);

  struct reply selected;
  if (link_send((struct message){MESSAGE_KERNELS, WORDS(object->id), .bytes = listing.names,
                                 .byte_count = listing.name_bytes},
                &selected)) {
    for (uint64_t i = 0; i < listing.count && i < selected.byte_count; i++) {
      add_kernel(room[i].address, (struct kernel){(uint32_t)++last_slot, selected.bytes[i] != 0,
                                                  (uint32_t)room[i].argument_bytes});
    }
    free(selected.words);
  }
  free(room);
}

// send_image must run inside the freeze hook: the image is the program's, and
// may be gone afterwards.
static void send_image(const struct code_object *object, handle loaded, handle agent) {
  enum { FIXED_WORDS = 4 };
  info_getter *get = hsa.loader.object_get_info;
  uint64_t word_count = FIXED_WORDS + number(get, loaded, OBJECT_URI_SIZE) / sizeof(uint64_t) + 1;
  uint64_t *words = calloc(word_count, sizeof *words);
  if (!words) {
    link_close();
    return;
  }
  memcpy(words, (uint64_t[]){object->id, agent, object->delta, object->size},
         FIXED_WORDS * sizeof *words);
  get(loaded, OBJECT_URI, words + FIXED_WORDS);
  const void *image = NULL;
  if (!tool.settings->count_only) get(loaded, OBJECT_IMAGE, &image);
  link_send((struct message){MESSAGE_CODE_OBJECT, (uint32_t)word_count, words, image,
                             image ? number(get, loaded, OBJECT_IMAGE_SIZE) : 0},
            NULL);
  free(words);
}

static status register_object(handle executable, handle loaded, void *unused) {
  (void)unused;
  info_getter *get = hsa.loader.object_get_info;
  if (number(get, loaded, OBJECT_KIND) != KIND_AGENT) return HSA_SUCCESS;
  struct gpu *gpu = find_gpu(number(get, loaded, OBJECT_AGENT));
  if (!gpu) return HSA_SUCCESS;
  struct code_object *object = malloc(sizeof *object);
  if (!object) return HSA_OUT_OF_RESOURCES;
  *object = (struct code_object){
      .executable = executable,
      .id = ++last_id,
      .delta = number(get, loaded, OBJECT_LOAD_DELTA),
      .base = number(get, loaded, OBJECT_LOAD_BASE),
      .size = number(get, loaded, OBJECT_LOAD_SIZE),
  };
  send_image(object, loaded, gpu->agent);
  register_kernels(object, gpu->agent);

  pthread_mutex_lock(&gpu->lock);
  struct code_object **end = &gpu->objects;
  while (*end) end = &(*end)->next;
  *end = object;
  gpu->of_all_objects = NULL;
  pthread_mutex_unlock(&gpu->lock);
  return HSA_SUCCESS;
}

status hook_executable_freeze(handle executable, const char *options) {
  status result = hsa.executable_freeze(executable, options);
  if (result != HSA_SUCCESS || !tool.active) return result;
  pthread_mutex_lock(&loading);
  succeeded(hsa.loader.iterate_objects(executable, register_object, NULL), 0,
            "list the code objects of an executable");
  pthread_mutex_unlock(&loading);
  return result;
}

static void unload(struct gpu *gpu, handle executable) {
  pthread_mutex_lock(&gpu->lock);
  for (struct code_object **link = &gpu->objects; *link;) {
    struct code_object *object = *link;
    if (object->executable != executable) {
      link = &object->next;
      continue;
    }
    remove_kernels(object->base, object->size);
    *link = object->next;
    free(object);
    gpu->of_all_objects = NULL;
    // The addresses may be used again, and one trace must not see both uses.
    for (struct queue *queue = gpu->queues; queue; queue = queue->next) queue->window_left = 0;
    split_region();
  }
  pthread_mutex_unlock(&gpu->lock);
}

status hook_executable_destroy(handle executable) {
  if (tool.active) {
    pthread_mutex_lock(&loading);
    for (struct gpu *gpu = tool.gpus; gpu; gpu = gpu->next) unload(gpu, executable);
    pthread_mutex_unlock(&loading);
  }
  return hsa.executable_destroy(executable);
}
