// Times AMD's rocprof-trace-decoder on one stream, through its public API.
//
//   driver LIBRARY STREAM TABLE
//
// The stream and the disassembly are in memory before the clock starts, and the
// record callback only counts. TABLE is text: "object ID ADDRESS SIZE" opens a
// code object (ADDRESS is 0 if the stream has markers), and each "PC SIZE TEXT"
// after it is one instruction. The result is one JSON object on standard output.
#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

// The parts of the library's ABI that are needed here.
enum { STATUS_OK = 0, STATUS_BUFFER_TOO_SMALL = 2, STATUS_BAD_ADDRESS = 3 };
enum { RECORD_WAVE = 3 };

struct location { uint64_t address, object; };
struct executed { uint64_t timing[2]; struct location at; };
struct wave {
  uint64_t identity[2], times[2], state_count, instruction_count;
  void *states;
  struct executed *instructions;
};

typedef uint64_t supply_fn(uint8_t **data, uint64_t *size, void *user);
typedef int record_fn(int kind, void *records, uint64_t count, void *user);
typedef int text_fn(char *text, uint64_t *size, uint64_t *length, struct location at, void *user);
typedef int parse_fn(supply_fn *, record_fn *, text_fn *, void *user);

struct instruction { const char *text; uint32_t length, size; };
struct object { uint64_t id, address, size; struct instruction *by_word; };

static struct object *objects;
static size_t object_count;
static char *stream;
static uint64_t stream_size, waves, stitched_waves, instructions;

static void fail(const char *what, const char *detail) {
  fprintf(stderr, "%s: %s\n", what, detail);
  exit(1);
}

static char *read_file(const char *path, uint64_t *size) {
  FILE *f = fopen(path, "rb");
  if (!f || fseek(f, 0, SEEK_END)) fail("cannot open", path);
  *size = ftell(f);
  rewind(f);
  char *data = calloc(*size + 64, 1);
  if (!data || fread(data, 1, *size, f) != *size) fail("cannot read", path);
  fclose(f);
  return data;
}

static void read_table(const char *path) {
  uint64_t size;
  for (char *line = strtok(read_file(path, &size), "\n"); line; line = strtok(NULL, "\n")) {
    struct object o;
    if (sscanf(line, "object %" SCNu64 " %" SCNu64 " %" SCNu64, &o.id, &o.address, &o.size) == 3) {
      o.by_word = calloc(o.size / 4 + 1, sizeof *o.by_word);
      objects = realloc(objects, (object_count + 1) * sizeof o);
      if (!o.by_word || !objects) fail("out of memory", path);
      objects[object_count++] = o;
      continue;
    }
    char *rest;
    uint64_t pc = strtoull(line, &rest, 10);
    uint32_t bytes = strtoul(rest, &rest, 10);
    if (!object_count || pc >= objects[object_count - 1].size || *rest != ' ') fail("bad table line", line);
    objects[object_count - 1].by_word[pc / 4] = (struct instruction){rest + 1, strlen(rest + 1), bytes};
  }
}

static uint64_t supply(uint8_t **data, uint64_t *size, void *user) {
  (void)user;
  *data = (uint8_t *)stream;
  *size = stream_size;
  stream_size = 0;
  return *size;
}

static int count(int kind, void *records, uint64_t n, void *user) {
  (void)user;
  for (struct wave *w = records; kind == RECORD_WAVE && n > 0; w++, n--) {
    waves++;
    instructions += w->instruction_count;
    // Stitching runs from a wave's start, so one look at its end shows whether it got through.
    if (w->instruction_count) {
      struct location last = w->instructions[w->instruction_count - 1].at;
      stitched_waves += last.address || last.object;
    }
  }
  return STATUS_OK;
}

static int describe(char *text, uint64_t *size, uint64_t *length, struct location at, void *user) {
  (void)user;
  for (struct object *o = objects; o < objects + object_count; o++) {
    uint64_t pc = at.object ? at.address : at.address - o->address;
    if ((at.object ? at.object != o->id : !o->address) || pc >= o->size) continue;
    struct instruction *in = &o->by_word[pc / 4];
    if (!in->text) continue; // a loader can put an object where the last pages of another would be
    uint64_t room = *length;
    *length = in->length;
    if (room < in->length) return STATUS_BUFFER_TOO_SMALL;
    memcpy(text, in->text, in->length);
    *size = in->size;
    return STATUS_OK;
  }
  return STATUS_BAD_ADDRESS;
}

static double now(clockid_t clock) {
  struct timespec t;
  clock_gettime(clock, &t);
  return t.tv_sec + t.tv_nsec * 1e-9;
}

int main(int argc, char **argv) {
  if (argc != 4) fail("usage", "driver LIBRARY STREAM TABLE");
  void *library = dlopen(argv[1], RTLD_NOW);
  parse_fn *parse = library ? (parse_fn *)dlsym(library, "rocprof_trace_decoder_parse_data") : NULL;
  if (!parse) fail("cannot load the library", dlerror());
  stream = read_file(argv[2], &stream_size);
  read_table(argv[3]);

  double wall = now(CLOCK_MONOTONIC), cpu = now(CLOCK_PROCESS_CPUTIME_ID);
  int status = parse(supply, count, describe, NULL);
  wall = now(CLOCK_MONOTONIC) - wall;
  cpu = now(CLOCK_PROCESS_CPUTIME_ID) - cpu;
  if (status != STATUS_OK) fail("the library rejected", argv[2]);

  printf("{\"wall\": %f, \"cpu\": %f, \"waves\": %" PRIu64 ", \"stitched_waves\": %" PRIu64 ", \"instructions\": %" PRIu64 "}\n",
         wall, cpu, waves, stitched_waves, instructions);
  return 0;
}
