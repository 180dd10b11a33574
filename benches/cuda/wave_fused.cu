// A warp marches down a strip; T time steps are pipelined through its registers.
struct alignas(4 * V) Vec { float v[V]; };
struct alignas(V) Ids { unsigned char v[V]; };
struct Row { Vec vx, vy, xx, yy, xy; Ids id; };
#define LEFT(a) (i ? a.v[i - 1] : __shfl_up_sync(~0u, a.v[V - 1], 1))
#define RIGHT(a) (i < V - 1 ? a.v[i + 1] : __shfl_down_sync(~0u, a.v[0], 1))
__device__ Row load(const float* f, const unsigned char* id, long c, long plane) {
  auto at = [&](int k) { return *(const Vec*)(f + k * plane + c); };
  return {at(0), at(1), at(2), at(3), at(4), *(const Ids*)(id + c)};
}
extern "C" __global__ void __launch_bounds__(128) k(const float* __restrict__ f, float* __restrict__ g,
    const unsigned char* __restrict__ id, const float4* __restrict__ coefficients, int w, long plane, int n) {
  __shared__ float4 table[16];
  if (threadIdx.x < 16) table[threadIdx.x] = coefficients[threadIdx.x];
  __syncthreads();
  const int lane = threadIdx.x % 32, x = (blockIdx.x * 4 + threadIdx.x / 32) * (32 * V - 2 * HALO) - HALO + lane * V;
  if (x - lane * V + HALO >= n) return;
  const bool owns = lane * V >= HALO && lane * V < 32 * V - HALO && x < n;
  long c = (long)(blockIdx.y * DEPTH + 32 - T) * w + min(x, n + 28) + 32;
  Row in[T] = {}, mid[T] = {};
  Vec ax[T] = {}, ay[T] = {};
  Row ahead = load(f, id, c, plane);
  #pragma unroll 2
  for (int j = 0; j < DEPTH + 3 * T; j++, c += w) {
    Row r = ahead;
    ahead = load(f, id, c + w, plane);
    #pragma unroll
    for (int t = 0; t < T; t++) {
      Row now = in[t], out = mid[t];
      Vec bx, by;
      #pragma unroll
      for (int i = 0; i < V; i++) {
        const float4 p = table[2 * now.id.v[i]];
        bx.v[i] = p.x * (RIGHT(now.xx) - now.xx.v[i] + now.xy.v[i] - out.xy.v[i]);
        by.v[i] = p.y * (now.xy.v[i] - LEFT(now.xy) + r.yy.v[i] - now.yy.v[i]);
        now.vx.v[i] += bx.v[i]; now.vy.v[i] += by.v[i];
      }
      #pragma unroll
      for (int i = 0; i < V; i++) {
        const float4 p = table[2 * now.id.v[i]], q = table[2 * now.id.v[i] + 1], s = table[2 * out.id.v[i] + 1];
        float ex = now.vx.v[i] - LEFT(now.vx), ey = now.vy.v[i] - out.vy.v[i];
        float rx = bx.v[i] - LEFT(bx), ry = by.v[i] - ay[t].v[i];
        now.xx.v[i] += p.z * ex + p.w * ey + q.y * rx + q.z * ry;
        now.yy.v[i] += p.w * ex + p.z * ey + q.z * rx + q.y * ry;
        out.xy.v[i] += s.x * (now.vx.v[i] - out.vx.v[i] + RIGHT(out.vy) - out.vy.v[i])
                     + s.w * (bx.v[i] - ax[t].v[i] + RIGHT(ay[t]) - ay[t].v[i]);
      }
      in[t] = r; mid[t] = now; ax[t] = bx; ay[t] = by; r = out;
    }
    if (owns && j >= 3 * T) {
      float* o = g + c - 2L * T * w;
      *(Vec*)o = r.vx; *(Vec*)(o + plane) = r.vy; *(Vec*)(o + 2 * plane) = r.xx;
      *(Vec*)(o + 3 * plane) = r.yy; *(Vec*)(o + 4 * plane) = r.xy;
    }
  }
}
