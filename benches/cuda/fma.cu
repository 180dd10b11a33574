// Eight independent chains of multiply-adds in each thread.
extern "C" __global__ void k(R* out, R a, R b) {
  R x[8];
  for (int i = 0; i < 8; i++) x[i] = threadIdx.x + i;
  #pragma unroll 16
  for (int n = 0; n < 4096; n++) for (int i = 0; i < 8; i++) x[i] = x[i] * a + b;
  R s = 0;
  for (int i = 0; i < 8; i++) s += x[i];
  out[blockIdx.x * 256 + threadIdx.x] = s;
}
