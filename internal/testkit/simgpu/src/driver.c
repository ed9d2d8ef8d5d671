// Files, memory and queues. The runtime has its driver library linked in, so
// the cut is at the C library and libdrm.
#define _GNU_SOURCE
#include "driver.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/kfd_ioctl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define NEXT(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))

enum { PAGE = 4096, DOORBELL_BYTES = 8192, MAX_GPUS = 8, MAX_ALLOCATIONS = 8192 };

pthread_mutex_t driver_lock = PTHREAD_MUTEX_INITIALIZER;
struct queue queues[MAX_QUEUES];

// Every device is one sparse file, so the runtime's mmap calls need no hook.
// It begins with each GPU's doorbells.
static int memory_file = -1;
static uint64_t next_offset = (uint64_t)MAX_GPUS * DOORBELL_BYTES;
static uint64_t *doorbells;

static struct allocation {
  uint64_t address, size, offset;
  char *bytes;     // null in a free entry
  uint32_t mapped; // a bit for each GPU
} allocations[MAX_ALLOCATIONS];

void die(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fputs("simulated GPU: ", stderr);
  vfprintf(stderr, format, arguments);
  fputs("\n", stderr);
  va_end(arguments);
  _exit(99);
}

uint64_t nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static uint32_t setting(const char *name) {
  const char *text = getenv(name);
  if (!text) die("%s is not set", name);
  return (uint32_t)strtoul(text, NULL, 10);
}

static void *map_file(uint64_t offset, uint64_t size) {
  void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, memory_file, (off_t)offset);
  if (bytes == MAP_FAILED) die("mmap failed");
  return bytes;
}

static int open_device(void) {
  if (memory_file < 0) {
    memory_file = memfd_create("simgpu", MFD_CLOEXEC);
    if (memory_file < 0 || ftruncate(memory_file, 1L << 42) != 0) die("no memory file");
    doorbells = map_file(0, next_offset);
  }
  return fcntl(memory_file, F_DUPFD_CLOEXEC, 0);
}

static bool begins(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

static const char *redirect(const char *path, char buffer[static PATH_MAX]) {
  if (!begins(path, "/sys/devices/virtual/kfd/")) return path;
  snprintf(buffer, PATH_MAX, "%s%s", getenv("ATTCAPTURE_SYSROOT"), path);
  return buffer;
}

int open(const char *path, int flags, ...) {
  if (strcmp(path, "/dev/kfd") == 0 || begins(path, "/dev/dri/renderD")) return open_device();
  va_list arguments;
  va_start(arguments, flags);
  int mode = va_arg(arguments, int);
  va_end(arguments);
  return (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
}

FILE *fopen(const char *path, const char *mode) {
  char buffer[PATH_MAX];
  return NEXT(fopen)(redirect(path, buffer), mode);
}

DIR *opendir(const char *path) {
  char buffer[PATH_MAX];
  return NEXT(opendir)(redirect(path, buffer));
}

int drmOpenRender(int minor) { return open_device(); }
int drmClose(int fd) { return close(fd); }
int amdgpu_device_get_fd(void *device) { return open_device(); }
int amdgpu_device_deinitialize(void *device) { return 0; }
const char *amdgpu_get_marketing_name(void *device) { return "Simulated GPU"; }

int amdgpu_device_initialize(int fd, uint32_t *major, uint32_t *minor, void **device) {
  *major = 3;
  *minor = 57;
  *device = &memory_file;
  return 0;
}

int amdgpu_query_gpu_info(void *device, uint32_t info[static 104]) {
  enum { FAMILY = 3, CLOCK_KHZ = 18 };
  memset(info, 0, 104 * sizeof *info);
  info[FAMILY] = setting("SIMGPU_FAMILY");
  info[CLOCK_KHZ] = 100000;
  return 0;
}

void *gpu_memory(uint32_t gpu, uint64_t address, uint64_t size) {
  for (struct allocation *a = allocations; a < allocations + MAX_ALLOCATIONS; a++) {
    uint64_t offset = address - a->address;
    if (a->mapped >> gpu & 1 && offset < a->size && size <= a->size - offset) {
      return a->bytes + offset;
    }
  }
  die("GPU %u has no access to %lu bytes at %#lx", gpu, size, address);
}

static int allocate(struct kfd_ioctl_alloc_memory_of_gpu_args *request) {
  if (request->size > (uint64_t)setting("SIMGPU_MEMORY_MIB") << 20) return ENOMEM;
  struct allocation *a = allocations;
  while (a->bytes) {
    if (++a == allocations + MAX_ALLOCATIONS) return ENOMEM;
  }
  *a = (struct allocation){.address = request->va_addr, .size = request->size};
  if (request->flags & KFD_IOC_ALLOC_MEM_FLAGS_USERPTR) {
    a->bytes = (char *)request->mmap_offset;
  } else {
    request->mmap_offset = a->offset = next_offset;
    next_offset += (request->size + PAGE - 1) / PAGE * PAGE;
    a->bytes = map_file(a->offset, a->size);
  }
  request->handle = (uint64_t)a;
  return 0;
}

static void release(struct allocation *a) {
  if (a->offset) {
    munmap(a->bytes, a->size);
    fallocate(memory_file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)a->offset,
              (off_t)a->size);
  }
  *a = (struct allocation){0};
}

static void set_mapped(struct kfd_ioctl_map_memory_to_gpu_args *request, bool mapped) {
  struct allocation *a = (struct allocation *)request->handle;
  for (uint32_t i = 0; i < request->n_devices; i++) {
    uint32_t bit = 1u << (((uint32_t *)request->device_ids_array_ptr)[i] - FIRST_GPU_ID);
    a->mapped = mapped ? a->mapped | bit : a->mapped & ~bit;
  }
  request->n_success = request->n_devices;
}

static int create_queue(struct kfd_ioctl_create_queue_args *request) {
  static uint32_t serial;
  if (request->queue_type != KFD_IOC_QUEUE_TYPE_COMPUTE_AQL) return EINVAL;
  uint32_t id = 0, gpu = request->gpu_id - FIRST_GPU_ID;
  while (queues[id].live) {
    if (++id == MAX_QUEUES) return ENOMEM;
  }
  request->queue_id = id;
  request->doorbell_offset = (uint64_t)gpu * DOORBELL_BYTES + id * sizeof *doorbells;
  queues[id] = (struct queue){
      .live = true,
      .gpu = gpu,
      .serial = ++serial,
      .ring = request->ring_base_address,
      .slots = request->ring_size / 64,
      .read_pointer = request->read_pointer_address,
      .write_pointer = request->write_pointer_address,
      .doorbell = doorbells + request->doorbell_offset / sizeof *doorbells,
  };
  *queues[id].doorbell = UINT64_MAX;
  if (serial == 1) start_processor();
  return 0;
}

static void list_apertures(struct kfd_ioctl_get_process_apertures_new_args *request) {
  struct kfd_process_device_apertures *out = (void *)request->kfd_process_device_apertures_ptr;
  request->num_of_nodes = setting("SIMGPU_COUNT");
  for (uint32_t i = 0; out && i < request->num_of_nodes; i++) {
    out[i] = (struct kfd_process_device_apertures){
        .lds_base = 1UL << 48,
        .lds_limit = (1UL << 48) + UINT32_MAX,
        .scratch_base = 1UL << 49,
        .scratch_limit = (1UL << 49) + UINT32_MAX,
        .gpuvm_base = 0x10000,
        .gpuvm_limit = (1UL << 47) - 1,
        .gpu_id = FIRST_GPU_ID + i,
    };
  }
}

// serve returns an error number. Only the number of a request is compared,
// because its size differs between versions.
static int serve(unsigned number, void *data) {
  enum { AVAILABLE_MEMORY = 0x23, RUNTIME_ENABLE = 0x25 }; // newer than some headers
  switch (number) {
  case _IOC_NR(AMDKFD_IOC_GET_VERSION):
    *(struct kfd_ioctl_get_version_args *)data = (struct kfd_ioctl_get_version_args){1, 14};
    return 0;
  case _IOC_NR(AMDKFD_IOC_GET_PROCESS_APERTURES_NEW):
    list_apertures(data);
    return 0;
  case _IOC_NR(AMDKFD_IOC_ALLOC_MEMORY_OF_GPU):
    return allocate(data);
  case _IOC_NR(AMDKFD_IOC_FREE_MEMORY_OF_GPU):
    release(*(struct allocation **)data);
    return 0;
  case _IOC_NR(AMDKFD_IOC_MAP_MEMORY_TO_GPU):
  case _IOC_NR(AMDKFD_IOC_UNMAP_MEMORY_FROM_GPU):
    set_mapped(data, number == _IOC_NR(AMDKFD_IOC_MAP_MEMORY_TO_GPU));
    return 0;
  case _IOC_NR(AMDKFD_IOC_CREATE_QUEUE):
    return create_queue(data);
  case _IOC_NR(AMDKFD_IOC_DESTROY_QUEUE):
    queues[*(uint32_t *)data].live = false;
    return 0;
  case _IOC_NR(AMDKFD_IOC_GET_CLOCK_COUNTERS): {
    struct kfd_ioctl_get_clock_counters_args *clocks = data;
    clocks->gpu_clock_counter = clocks->cpu_clock_counter = nanoseconds();
    clocks->system_clock_counter = clocks->cpu_clock_counter;
    clocks->system_clock_freq = 1000000000;
    return 0;
  }
  case AVAILABLE_MEMORY:
    *(uint64_t *)data = (uint64_t)setting("SIMGPU_MEMORY_MIB") << 20;
    return 0;
  case _IOC_NR(AMDKFD_IOC_SET_XNACK_MODE):
    if (*(int32_t *)data < 0) *(int32_t *)data = 0;
    return 0;
  case _IOC_NR(AMDKFD_IOC_SET_MEMORY_POLICY):
  case _IOC_NR(AMDKFD_IOC_SET_SCRATCH_BACKING_VA):
  case _IOC_NR(AMDKFD_IOC_SET_TRAP_HANDLER):
  case _IOC_NR(AMDKFD_IOC_ACQUIRE_VM):
  case _IOC_NR(AMDKFD_IOC_UPDATE_QUEUE):
  case _IOC_NR(AMDKFD_IOC_SET_CU_MASK):
  case RUNTIME_ENABLE:
    return 0;
  default:
    return EINVAL;
  }
}

int ioctl(int fd, unsigned long request, ...) {
  va_list arguments;
  va_start(arguments, request);
  void *data = va_arg(arguments, void *);
  va_end(arguments);
  if (memory_file < 0 || _IOC_TYPE(request) != AMDKFD_IOCTL_BASE) {
    return (int)syscall(SYS_ioctl, fd, request, data);
  }
  unsigned number = _IOC_NR(request);
  int error;
  if (number >= _IOC_NR(AMDKFD_IOC_CREATE_EVENT) && number <= _IOC_NR(AMDKFD_IOC_WAIT_EVENTS)) {
    error = event_ioctl(number, data);
  } else {
    pthread_mutex_lock(&driver_lock);
    error = serve(number, data);
    pthread_mutex_unlock(&driver_lock);
  }
  if (error) errno = error;
  return error ? -1 : 0;
}
