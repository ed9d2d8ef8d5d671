// A HIP program: a memset, a launch, and two launches of a graph of three
// kernels. Its arguments are a code object and the names of two kernels in it.
// The runtime's package has no headers, so the functions are declared here.
#include <stdio.h>
#include <stdlib.h>

typedef void *object;
int hipMalloc(void **, size_t);
int hipMemsetAsync(void *, int, size_t, object stream);
int hipModuleLoad(object *, const char *);
int hipModuleGetFunction(object *, object module, const char *);
int hipModuleLaunchKernel(object function, unsigned, unsigned, unsigned, unsigned, unsigned,
                          unsigned, unsigned lds, object stream, void **arguments, void **extra);
int hipStreamCreate(object *);
int hipStreamSynchronize(object);
int hipStreamBeginCapture(object stream, int mode);
int hipStreamEndCapture(object stream, object *graph);
int hipGraphInstantiate(object *, object graph, void *, char *, size_t);
int hipGraphLaunch(object, object stream);

#define CHECK(call) check(call, #call)

static void check(int error, const char *call) {
  if (error == 0) return;
  fprintf(stderr, "hipapp: %s: error %d\n", call, error);
  exit(98);
}

int main(int count, char **values) {
  void *buffer, *arguments[] = {&buffer, &count};
  object module, plain, graphed, stream, graph, instance;
  CHECK(hipMalloc(&buffer, 1 << 20));
  CHECK(hipModuleLoad(&module, values[1]));
  CHECK(hipModuleGetFunction(&plain, module, values[2]));
  CHECK(hipModuleGetFunction(&graphed, module, values[3]));
  CHECK(hipStreamCreate(&stream));
  CHECK(hipMemsetAsync(buffer, 1, 1 << 20, stream));
  CHECK(hipModuleLaunchKernel(plain, 8, 1, 1, 256, 1, 1, 0, stream, arguments, NULL));

  CHECK(hipStreamBeginCapture(stream, 0));
  for (unsigned groups = 1; groups <= 3; groups++) {
    CHECK(hipModuleLaunchKernel(graphed, groups, 1, 1, 64, 1, 1, 0, stream, arguments, NULL));
  }
  CHECK(hipStreamEndCapture(stream, &graph));
  CHECK(hipGraphInstantiate(&instance, graph, NULL, NULL, 0));
  CHECK(hipGraphLaunch(instance, stream));
  CHECK(hipGraphLaunch(instance, stream));
  CHECK(hipStreamSynchronize(stream));
  return 0;
}
