// The shape of a GEMM on 4-bit floats, for a synthetic gfx1250 trace. It is never run.
// Rebuild scaled_gemm.hsaco with:
//
//	clang-22 -x cl -cl-std=CL2.0 -target amdgcn-amd-amdhsa -mcpu=gfx1250 -nogpulib -O3 -gline-tables-only \
//	  -fdebug-compilation-dir=. -fno-ident -w scaled_gemm.cl -o scaled_gemm.hsaco

typedef int int4v __attribute__((ext_vector_type(4)));
typedef int int8v __attribute__((ext_vector_type(8)));
typedef int int16v __attribute__((ext_vector_type(16)));
typedef float float16v __attribute__((ext_vector_type(16)));

static inline void sync_lds(void) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup", "local");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup", "local");
}

kernel __attribute__((reqd_work_group_size(256, 1, 1)))
void synthetic_scaled_gemm(int4v tile, int8v shape, global int4v *b, global const int *scales, global float16v *c, uint steps) {
  local int16v a_tile[1024];
  local int4v b_tile[512] __attribute__((aligned(32)));
  uint thread = __builtin_amdgcn_workitem_id_x();
  float16v sum = 0;
  uint k = 0;
#pragma nounroll
  do {
    __builtin_amdgcn_tensor_load_to_lds_d2(tile, shape, 0);
    __builtin_amdgcn_global_load_async_to_lds_b128(b + k * 256 + thread, b_tile + thread, 0, 0);
    int scale = scales[k * 256 + thread];
    __builtin_amdgcn_s_wait_tensorcnt(0);
    __builtin_amdgcn_s_wait_asynccnt(0);
    sync_lds();
    for (int i = 0; i < 4; i++)
      sum = __builtin_amdgcn_wmma_scale_f32_32x16x128_f4(a_tile[256 * i + thread], ((local int8v *)b_tile)[thread], 0, sum,
                                                         0, 0, scale, 0, 0, scale, false, false);
    sync_lds();
  } while (++k < steps);
  c[thread] = sum;
}
