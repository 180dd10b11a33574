// Element matrices as 3 x 3 blocks, [tile][block][i][k][lane]: all 64, or with UPPER the 36 with a <= b, row by row.
// Follows hex8.cuh. With C = F (d xi / d X)^T, M = (d xi / d X) (d xi / d X)^T and T = (d xi / d X) S (d xi / d X)^T,
//   A_ijkl = w [lambda C_ij C_kl + mu C_il C_kj + mu (F F^T)_ik M_jl + I_ik T_jl],
// and K_aibk is the sum over points, j and l of slope_aj A_ijkl slope_bl.
constexpr int BLOCKS = UPPER ? 36 : 64;
// At each point, the 45 distinct entries of A.
typedef double Tangent[45][TILE];

INLINE int symmetric(int i, int k) { return i == k ? i : 2 + i + k; }
INLINE int place(int i, int j, int k, int l) {
  return i == k ? 6 * i + symmetric(j, l) : 9 * (i + k + 1) + (i < k ? 3 * j + l : 3 * l + j);
}

// `entry` is that of block 0. Nodes have VTK's numbers here.
INLINE void put(double* entry, int a, int b, double value) {
  if (!UPPER || a <= b) __stcs(entry + (UPPER ? a * (15 - a) / 2 + b : 8 * a + b) * 9 * TILE, value);
}

#if FACTORED
// The product of two nodes' factors along one axis, each a slope or a value, takes at most three forms but for its sign.
INLINE int form(int a, int b, int axis, int j, int l) {
  return (axis == j ? 0 : a >> axis & 1) + (axis == l ? 0 : b >> axis & 1);
}
INLINE double factor(int form, int q, int axis, int j, int l) {
  if (axis == j && axis == l) return 0.25;
  return axis == j || axis == l ? shape(form, q, 0) / 2 : shape(form > 0, q, 0) * shape(form > 1, q, 0);
}

// Six threads, one for each i <= k. Each sums over the points one axis at a time.
INLINE void integrate(const Tangent* at, int lane, int own, double* out) {
  if (own >= 6) return;
  const int i = own < 3 ? own : own == 5, k = own < 3 ? own : own == 3 ? 1 : 2;
  double K[8][8];
  EACH(a, 8) EACH(b, 8) K[a][b] = -0.0;
  // With the terms j = l first, nothing spills at three blocks to a multiprocessor.
  EACH(shift, 3) EACH(j, 3) {
    const int l = (j + shift) % 3;
    double A[8], over_x[4][3], over_y[2][3][3], over_z[3][3][3];
    EACH(q, 8) A[q] = at[q][place(i, j, k, l)][lane];
    #define BOTH(low, high, form, axis) (low * factor(form, 0, axis, j, l) + high * factor(form, 1, axis, j, l))
    EACH(r, 4) EACH(x, 3) over_x[r][x] = BOTH(A[2 * r], A[2 * r + 1], x, 0);
    EACH(r, 2) EACH(y, 3) EACH(x, 3) over_y[r][y][x] = BOTH(over_x[2 * r][x], over_x[2 * r + 1][x], y, 1);
    EACH(z, 3) EACH(y, 3) EACH(x, 3) over_z[z][y][x] = BOTH(over_y[0][y][x], over_y[1][y][x], z, 2);
    EACH(a, 8) EACH(b, 8)
      K[a][b] += sign(a, j) * sign(b, l) * over_z[form(a, b, 2, j, l)][form(a, b, 1, j, l)][form(a, b, 0, j, l)];
  }
  EACH(a, 8) EACH(b, 8) put(out + (3 * i + k) * TILE, vtk(a), vtk(b), K[a][b]);
  if (i != k) EACH(a, 8) EACH(b, 8) put(out + (3 * k + i) * TILE, vtk(b), vtk(a), K[a][b]);
}
#else
// Eight threads. That of node a takes the blocks of b = a ... a + 4, cyclically, and their transposes.
INLINE void integrate(const Tangent* at, int lane, int a, double* out) {
  __shared__ double slopes[8][12][3];
  for (int n = threadIdx.x; n < 8 * 12 * 3; n += BLOCK) slopes[n / 36][n / 3 % 12][n % 3] = slope(n / 3 % 12 % 8, n / 36, n % 3);
  __syncthreads();
  double K[5][3][3] = {};
  #pragma unroll 1
  for (int q = 0; q < 8; q++) {
    EACH(l, 3) EACH(i, 3) EACH(k, 3) {
      double row = -0.0;
      EACH(j, 3) row += slopes[q][a][j] * at[q][place(i, j, k, l)][lane];
      EACH(step, 5) K[step][i][k] += row * slopes[q][a + step][l];
    }
  }
  EACH(step, 5) if (step < 4 || a < 4) EACH(i, 3) EACH(k, 3) {
    put(out + (3 * i + k) * TILE, vtk(a), vtk((a + step) % 8), K[step][i][k]);
    if (step > 0) put(out + (3 * k + i) * TILE, vtk((a + step) % 8), vtk(a), K[step][i][k]);
  }
}
#endif

extern "C" __global__ void __launch_bounds__(BLOCK, RESIDENT) elements(INPUTS, double* __restrict__ out) {
  __shared__ Tangent at[8];
  const int lane = threadIdx.x % TILE, own = threadIdx.x / TILE;
  const Point p = evaluate_together(cells, X, u, stored, lambda, mu, (double (*)[6][TILE])at);
  const Mat C = times_transpose(p.F, p.inverse), FF = times_transpose(p.F, p.F);
  const Mat M = times_transpose(p.inverse, p.inverse), T = times_transpose(times_transpose(p.inverse, p.S), p.inverse);
  const double first = lambda * p.weight, second = mu * p.weight;
  // The tangents take the place of the gathered nodes.
  __syncthreads();
  EACH(k, 3) EACH(i, k + 1) EACH(l, 3) EACH(j, (i == k ? l + 1 : 3))
    at[own][place(i, j, k, l)][lane] = (i == k ? p.weight * T.m[j][l] : -0.0) + first * C.m[i][j] * C.m[k][l]
        + second * C.m[i][l] * C.m[k][j] + second * FF.m[i][k] * M.m[j][l];
  __syncthreads();
  integrate(at, lane, own, out + (long)blockIdx.x * BLOCKS * 9 * TILE + lane);
}
