// Kernels that keep many values alive, in different shapes of control flow.
#define X __builtin_amdgcn_workitem_id_x()
#define KERNEL kernel __attribute__((reqd_work_group_size(256, 1, 1))) void
#define EACH(i, n) _Pragma("unroll") for (int i = 0; i < n; i++)

KERNEL copy(global float *out, global const float *in) { out[X] = in[X]; }

KERNEL straight(global volatile float *data) {
	float kept[40];
	EACH(i, 40) kept[i] = data[X + 4 * i];
	EACH(i, 40) data[X + 4 * i] = kept[39 - i] * kept[i / 2];
}

KERNEL tile(global float *restrict c, global const float *a, global const float *b, int k) {
	float sum[8][8] = {0};
	for (int step = 0; step < k; step++, a += 2048, b += 2048)
		EACH(i, 8) EACH(j, 8) sum[i][j] += a[X * 8 + i] * b[X * 8 + j];
	EACH(i, 8) EACH(j, 8) c[X * 64 + i * 8 + j] = sum[i][j];
}

KERNEL divergent(global volatile float *data, int n) {
	float kept[24];
	EACH(i, 24) kept[i] = data[X + i];
	for (int step = X; step < n; step += 7) {
		if (data[step] > 0) {
			EACH(i, 24) kept[i] += data[step + i];
		} else {
			EACH(i, 12) kept[i] *= kept[i + 12];
		}
	}
	EACH(i, 24) data[X + i] = kept[i];
}
