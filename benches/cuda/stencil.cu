// Rows are padded by one vector on each side, so that every 16-byte access is aligned.
struct alignas(sizeof(R) * V) Vec { R v[V]; };
extern "C" __global__ void k(const R* __restrict__ u, R* __restrict__ out, int n, int pad) {
  const int sy = n + 2 * pad; const long sz = (long)sy * (n + 2);
  const int x = (blockIdx.x * blockDim.x + threadIdx.x) * V, y = blockIdx.y * blockDim.y + threadIdx.y;
  long at = (long)blockIdx.z * DEPTH * sz + (y + 1) * sy + x + pad;
  R older[V] = {}, old[V] = {};
  #pragma unroll 2
  for (int z = 0; z < DEPTH + 2; z++, at += sz) {
    R row[3][V + 2];
    for (int j = 0; j < 3; j++) {
      const R* p = u + at + (j - 1) * sy;
      Vec c = *(const Vec*)p;
      for (int i = 0; i < V; i++) row[j][i + 1] = c.v[i];
      row[j][0] = p[-1]; row[j][V + 1] = p[V];
    }
    Vec done;
    for (int i = 0; i < V; i++) {
      R mid = row[1][i + 1], face = row[1][i] + row[1][i + 2] + row[0][i + 1] + row[2][i + 1];
      R own = R(0.4) * mid + R(0.05) * face, next = R(0.05) * mid;
      if (POINTS == 27) {
        R edge = row[0][i] + row[0][i + 2] + row[2][i] + row[2][i + 2];
        own += R(0.02) * edge; next += R(0.02) * face + R(0.0075) * edge;
      }
      done.v[i] = older[i] + next; older[i] = old[i] + own; old[i] = next;
    }
    if (z >= 2) *(Vec*)(out + at - sz) = done;
  }
}
