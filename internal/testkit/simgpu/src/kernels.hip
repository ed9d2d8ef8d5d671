// The kernels that the test programs launch. They have no branches, so a
// synthetic trace of one is simply its instructions in order.
#define KERNEL __attribute__((global)) void

template <typename T> KERNEL scale(T *data, int factor) {
  data[__builtin_amdgcn_workitem_id_x()] *= factor;
}
template KERNEL scale<float>(float *, int);

extern "C" KERNEL offset(int *data, int amount) { data[__builtin_amdgcn_workitem_id_x()] += amount; }

extern "C" KERNEL fill(int *data, int value) { data[__builtin_amdgcn_workitem_id_x()] = value; }
