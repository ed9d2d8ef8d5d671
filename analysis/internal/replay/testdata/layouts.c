// Each layout gives the element that thread (x, y) of a 32 by 4 workgroup uses in step i.
// As OpenCL it is a kernel that stores there, in LDS and in global memory. As C it prints the elements.
#define T (y * 32 + x)
#define LAYOUTS \
	LAYOUT(linear, float, T + 128 * i) \
	LAYOUT(strided, float, x * 32 + y + 4 * i) \
	LAYOUT(padded, float, x * 33 + y + 4 * i) \
	LAYOUT(swizzled, wide, (T / 8 + 16 * i) * 8 + (T % 8 ^ T / 8 % 8)) \
	LAYOUT(bytes, char, (T * 7 + i) % 251) \
	LAYOUT(halves, short, T / 3 * 40 + T % 3 + 8 * i) \
	LAYOUT(narrow, float, (unsigned char)(T * 5 + i) / 6 * 9 + (unsigned short)(T * 1000) % 7) \
	LAYOUT(signs, double, 300 + ((int)T - 70) / 4 + ((int)x - 9 * (int)i) % 5) \
	LAYOUT(chosen, float, x < 10 ? 3 * T : x > 20 + i ? 900 - T : T << 2) \
	LAYOUT(reversed, float, (__builtin_bitreverse32(T) >> 25) + __builtin_popcount(T + i) * 128) \
	LAYOUT(wide_product, float, (unsigned)((T + i) * 0x9e3779b97f4a7c15ul >> 54)) \
	LAYOUT(pitched, float, y * pitch + x * 2 + i)

// Threads leave the loop at different steps, and some skip a step.
#define EACH_STEP _Pragma("nounroll") for (unsigned i = 0; i < steps + x / 16; i++) if ((T + i) % 5 != 0)

#ifdef __OPENCL_C_VERSION__
typedef float wide __attribute__((ext_vector_type(4)));
#define LAYOUT(name, type, element) \
	kernel void name(global volatile type *out, unsigned pitch, unsigned steps) { \
		local volatile type tile[2048]; \
		unsigned x = __builtin_amdgcn_workitem_id_x(), y = __builtin_amdgcn_workitem_id_y(); \
		out += __builtin_amdgcn_workgroup_id_x() * 4096ul; \
		EACH_STEP { \
			tile[element] = 1; \
			out[element] = 1; \
		} \
	}
LAYOUTS
#else
int printf(const char *, ...);
typedef char wide[16];
#define LAYOUT(name, type, element) \
	for (unsigned y = 0; y < 4; y++) \
		for (unsigned x = 0; x < 32; x++) \
			EACH_STEP printf(#name " %u %u\n", T, (unsigned)((element) * sizeof(type)));
int main(void) {
	unsigned pitch = 100, steps = 3;
	LAYOUTS
}
#endif
