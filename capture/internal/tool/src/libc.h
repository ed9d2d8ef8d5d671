// The part of the C library that the tool uses, declared here so that the built
// file depends on no system header and names no symbol version. Every function
// is in glibc 2.17. Constants are those of 64-bit Linux.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Opaque storage, at least as large as glibc's. All zeros is an unlocked mutex.
typedef struct {
  uint64_t opaque[8];
} mutex, semaphore;
typedef struct {
  uint64_t opaque[16];
} signal_set;

struct timespec {
  long seconds, nanoseconds;
};
struct socket_address {
  uint16_t family;
  char path[108];
};
struct iovec {
  void *base;
  size_t size;
};
struct message_header {
  void *name;
  uint32_t name_size;
  struct iovec *parts;
  size_t part_count;
  void *control;
  size_t control_size;
  int flags;
};
struct passed_descriptor {
  size_t size;
  int level, type, descriptor;
};
struct symbol_info {
  const char *file;
  void *base;
  const char *name;
  void *address;
};

enum {
  AF_UNIX = 1,
  SOCK_STREAM = 1,
  SOCK_CLOEXEC = 0x80000,
  MSG_NOSIGNAL = 0x4000,
  MSG_CMSG_CLOEXEC = 0x40000000,
  EINTR = 4,
  PROT_READ_WRITE = 3,
  MAP_SHARED = 1,
  RTLD_NOW = 2,
  O_NONBLOCK = 0x800,
  O_CLOEXEC = 0x80000,
  CLOCK_REALTIME = 0,
  CLOCK_MONOTONIC = 1,
  SIG_SETMASK = 2,
};

void *malloc(size_t);
void *calloc(size_t, size_t);
void *realloc(void *, size_t);
void free(void *);
void *memcpy(void *, const void *, size_t);
void *memset(void *, int, size_t);
size_t strlen(const char *);
int strcmp(const char *, const char *);
char *strsep(char **, const char *);
char *strdup(const char *);
char *getenv(const char *);
int dprintf(int, const char *, ...);
int getpid(void);
int open(const char *, int, ...);
int pipe2(int[2], int);
long read(int, void *, size_t);
long write(int, const void *, size_t);
int close(int);
_Noreturn void _exit(int);
void *mmap(void *, size_t, int, int, int, long);
int clock_gettime(int, struct timespec *);
int nanosleep(const struct timespec *, struct timespec *);

int socket(int, int, int);
int connect(int, const struct socket_address *, uint32_t);
long send(int, const void *, size_t, int);
long recvmsg(int, struct message_header *, int);

void *dlopen(const char *, int);
void *dlsym(void *, const char *);
int dladdr(const void *, struct symbol_info *);
char *dlerror(void);

int pthread_create(unsigned long *, const void *, void *(*)(void *), void *);
int pthread_join(unsigned long, void **);
int pthread_mutex_lock(mutex *);
int pthread_mutex_unlock(mutex *);
int pthread_sigmask(int, const signal_set *, signal_set *);
int sigfillset(signal_set *);
int sem_init(semaphore *, int, unsigned);
int sem_post(semaphore *);
int sem_wait(semaphore *);
int sem_timedwait(semaphore *, const struct timespec *);

// What errno, atexit and pthread_atfork stand for in the shared C library.
int *__errno_location(void);
int __cxa_atexit(void (*)(void *), void *, void *);
int __register_atfork(void (*)(void), void (*)(void), void (*)(void), void *);
