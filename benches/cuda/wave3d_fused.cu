// A block marches along z: shuffles serve x, shared memory serves y, registers serve z.
struct alignas(4 * V) Vec { float v[V]; };
struct alignas(V) Ids { unsigned char v[V]; };
struct Plane { Vec f[9]; Ids id; };
#define LEFT(a) (i ? a.v[i - 1] : __shfl_up_sync(~0u, a.v[V - 1], 1))
#define RIGHT(a) (i < V - 1 ? a.v[i + 1] : __shfl_down_sync(~0u, a.v[0], 1))
#define EACH _Pragma("unroll") for (int i = 0; i < V; i++)
__device__ Plane load(const float* f, const unsigned char* id, long c, long size) {
  Plane p;
  for (int k = 0; k < 9; k++) p.f[k] = *(const Vec*)(f + k * size + c);
  p.id = *(const Ids*)(id + c);
  return p;
}
extern "C" __global__ void __launch_bounds__(32 * ROWS) k(const float* __restrict__ f, float* __restrict__ g,
    const unsigned char* __restrict__ id, const float4* __restrict__ coefficients, int w, long size, int n) {
  __shared__ float4 table[32];
  __shared__ Vec tile[9][ROWS][32];
  const int lane = threadIdx.x, row = threadIdx.y, up = min(row + 1, ROWS - 1), down = max(row - 1, 0);
  if (row == 0) table[lane] = coefficients[lane];
  const int x = (blockIdx.x * 30 + lane - 1) * V, y = blockIdx.y * (ROWS - 2) + row - 1, z = w * w;
  const bool owns = lane > 0 && lane < 31 && row > 0 && row < ROWS - 1 && x < n && y < n;
  long c = (long)(blockIdx.z * DEPTH + 31) * z + (min(y, n) + 32) * w + min(x, n) + 32;
  Plane now = load(f, id, c, size), next = load(f, id, c + z, size), last = {};
  Vec before[3] = {};
  for (int j = 0; j < DEPTH + 2; j++, c += z) {
    const Plane ahead = load(f, id, c + 2L * z, size);
    tile[0][row][lane] = now.f[4]; tile[1][row][lane] = now.f[6]; tile[2][row][lane] = now.f[8];
    __syncthreads();
    Vec a[3], *v = now.f, yy = tile[0][up][lane], xy = tile[1][down][lane], yz = tile[2][down][lane];
    EACH {
      const float4 m = table[4 * now.id.v[i]];
      a[0].v[i] = m.x * (RIGHT(v[3]) - v[3].v[i] + v[6].v[i] - xy.v[i] + v[7].v[i] - last.f[7].v[i]);
      a[1].v[i] = m.y * (v[6].v[i] - LEFT(v[6]) + yy.v[i] - v[4].v[i] + v[8].v[i] - last.f[8].v[i]);
      a[2].v[i] = m.z * (v[7].v[i] - LEFT(v[7]) + v[8].v[i] - yz.v[i] + next.f[5].v[i] - v[5].v[i]);
      for (int k = 0; k < 3; k++) v[k].v[i] += a[k].v[i];
    }
    Vec old_z[2] = {tile[5][up][lane], tile[8][up][lane]};
    __syncthreads();
    for (int k = 0; k < 3; k++) { tile[3 + k][row][lane] = v[k]; tile[6 + k][row][lane] = a[k]; }
    __syncthreads();
    Vec near[2][2] = {{tile[3][up][lane], tile[4][down][lane]}, {tile[6][up][lane], tile[7][down][lane]}};
    EACH {
      float e[2][6];
      #pragma unroll
      for (int r = 0; r < 2; r++) {
        const Vec *q = r ? a : v, *p = r ? before : last.f;
        e[r][0] = q[0].v[i] - LEFT(q[0]); e[r][1] = q[1].v[i] - near[r][1].v[i]; e[r][2] = q[2].v[i] - p[2].v[i];
        e[r][3] = near[r][0].v[i] - q[0].v[i] + RIGHT(q[1]) - q[1].v[i];
        e[r][4] = q[0].v[i] - p[0].v[i] + RIGHT(p[2]) - p[2].v[i];
        e[r][5] = q[1].v[i] - p[1].v[i] + old_z[r].v[i] - p[2].v[i];
      }
      const float4 *m = table + 4 * now.id.v[i], *l = table + 4 * last.id.v[i];
      const float bulk = m[1].x * (e[0][0] + e[0][1] + e[0][2]) + m[1].z * (e[1][0] + e[1][1] + e[1][2]);
      for (int k = 0; k < 3; k++) v[3 + k].v[i] += bulk + m[1].y * e[0][k] + m[1].w * e[1][k];
      v[6].v[i] += m[2].x * e[0][3] + m[3].x * e[1][3];
      last.f[7].v[i] += l[2].y * e[0][4] + l[3].y * e[1][4];
      last.f[8].v[i] += l[2].z * e[0][5] + l[3].z * e[1][5];
    }
    if (owns && j >= 1 && j <= DEPTH) for (int k = 0; k < 7; k++) *(Vec*)(g + k * size + c) = v[k];
    if (owns && j >= 2) for (int k = 7; k < 9; k++) *(Vec*)(g + k * size + c - z) = last.f[k];
    last = now; now = next; next = ahead;
    for (int k = 0; k < 3; k++) before[k] = a[k];
  }
}
