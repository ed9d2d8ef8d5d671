// The table from a dispatch packet's kernel object to what we know of that
// kernel. Readers take no lock; the caller keeps writers apart.
#include "tool.h"

struct table {
  uint64_t mask, used;
  struct cell {
    _Atomic uint64_t object; // 0 in a free cell
    _Atomic uint64_t value;  // argument bytes << 32 | slot << 1 | selected; 0 once removed
  } cells[];
};

enum { SMALLEST_TABLE = 1024 };

static struct table *_Atomic current;

// probe returns the cell that holds object, or the free one where it belongs.
static struct cell *probe(struct table *table, uint64_t object) {
  for (uint64_t i = object * 0x9e3779b97f4a7c15u >> 32;; i++) {
    struct cell *cell = &table->cells[i & table->mask];
    uint64_t key = cell->object;
    if (key == object || key == 0) return cell;
  }
}

struct kernel find_kernel(uint64_t object) {
  struct table *table = current;
  if (!table) return (struct kernel){0};
  struct cell *cell = probe(table, object);
  // A free cell may since have been given to another kernel.
  uint64_t value = cell->object == object ? cell->value : 0;
  return (struct kernel){(uint32_t)value >> 1, value & 1, (uint32_t)(value >> 32)};
}

static void store(struct table *table, uint64_t object, uint64_t value) {
  struct cell *cell = probe(table, object);
  table->used += cell->object == 0;
  cell->value = value;
  cell->object = object;
}

// rebuild leaves the old table allocated, because a reader may still be in it.
static bool rebuild(void) {
  struct table *old = current;
  uint64_t old_size = old ? old->mask + 1 : 0, live = 0, size = SMALLEST_TABLE;
  for (uint64_t i = 0; i < old_size; i++) live += old->cells[i].value != 0;
  while (size < 4 * live) size *= 2;
  struct table *table = calloc(1, sizeof *table + size * sizeof(struct cell));
  if (!table) return false;
  table->mask = size - 1;
  for (uint64_t i = 0; i < old_size; i++) {
    if (old->cells[i].value) store(table, old->cells[i].object, old->cells[i].value);
  }
  current = table;
  return true;
}

void add_kernel(uint64_t object, struct kernel kernel) {
  bool has_room = current && current->used <= current->mask / 2;
  uint64_t value = (uint64_t)kernel.argument_bytes << 32 | kernel.slot << 1 | kernel.selected;
  if (has_room || rebuild()) store(current, object, value);
}

void remove_kernels(uint64_t base, uint64_t size) {
  struct table *table = current;
  for (uint64_t i = 0; table && i <= table->mask; i++) {
    if (table->cells[i].object - base < size) table->cells[i].value = 0;
  }
}
