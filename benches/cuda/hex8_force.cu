// Element forces into a buffer, [tile][node][component][lane], and their sum at each node. Follows hex8.cuh.

// w F S (d xi / d X)^T, whose product with a node's slopes is that node's force.
INLINE Mat flux(const Point& p) {
  Mat weighted;
  EACH(i, 3) EACH(j, 3) weighted.m[i][j] = p.weight * p.S.m[i][j];
  return times_transpose(times_transpose(p.F, weighted), p.inverse);
}

#if THREADS == 1
// With MODAL, nodal values become the coefficients of 1, x, y, xy, ... xyz, of which half have no slope.
INLINE bool has_slope(int a, int j) { return !MODAL || a >> j & 1; }
INLINE double basis_slope(int a, int q, int j) {
  double product = 0.125;
  EACH(axis, 3) if (axis != j && a >> axis & 1) product *= sign(q, axis) * GAUSS;
  return MODAL ? product : slope(a, q, j);
}
// The Walsh-Hadamard transform from nodes to modes, or its transpose.
INLINE void transform(double (&v)[8][3], bool is_transposed) {
  EACH(axis, 3) EACH(a, 8) EACH(i, 3) if (MODAL && !(a >> axis & 1)) {
    const double low = v[a][i], high = v[a | 1 << axis][i];
    v[a][i] = is_transposed ? low - high : low + high;
    v[a | 1 << axis][i] = is_transposed ? low + high : high - low;
  }
}

extern "C" __global__ void __launch_bounds__(BLOCK, RESIDENT) elements(INPUTS, double* __restrict__ out) {
  const int e = blockIdx.x * BLOCK + threadIdx.x;
  double x[8][3], d[8][3], f[8][3] = {};
  EACH(a, 8) {
    const int node = cells[tiled(e, 8, vtk(a), 32)];
    EACH(i, 3) { x[a][i] = X[3 * node + i]; d[a][i] = u[3 * node + i]; }
  }
  transform(x, false);
  transform(d, false);
  #pragma unroll UNROLL
  for (int q = 0; q < 8; q++) {
    // Adding to minus zero changes nothing, so the compiler drops the first addition.
    Mat J, D;
    EACH(i, 3) EACH(j, 3) J.m[i][j] = D.m[i][j] = -0.0;
    EACH(a, 8) EACH(i, 3) EACH(j, 3) if (has_slope(a, j)) {
      J.m[i][j] += x[a][i] * basis_slope(a, q, j);
      D.m[i][j] += d[a][i] * basis_slope(a, q, j);
    }
    const Mat Q = flux(evaluate(J, D, stored, e, q, lambda, mu));
    EACH(a, 8) EACH(i, 3) EACH(j, 3) if (has_slope(a, j)) f[a][i] += Q.m[i][j] * basis_slope(a, q, j);
  }
  transform(f, true);
  EACH(a, 8) EACH(i, 3) out[tiled(e, 24, 3 * vtk(a) + i, 32)] = f[a][i];
}
#else
extern "C" __global__ void __launch_bounds__(BLOCK, RESIDENT) elements(INPUTS, double* __restrict__ out) {
  __shared__ double nodal[8][6][TILE], fluxes[8][3][3][TILE];
  const int lane = threadIdx.x % TILE, own = threadIdx.x / TILE;
  const Mat Q = flux(evaluate_together(cells, X, u, stored, lambda, mu, nodal));
  EACH(i, 3) EACH(j, 3) fluxes[own][i][j][lane] = Q.m[i][j];
  __syncthreads();
  EACH(i, 3) {
    double f = 0;
    EACH(q, 8) EACH(j, 3) f += fluxes[q][i][j][lane] * slope(own, q, j);
    out[tiled(blockIdx.x * TILE + lane, 24, 3 * vtk(own) + i, 32)] = f;
  }
}
#endif

// sources[slot][node] lists a node's places in the buffer by ascending element, and then -1.
extern "C" __global__ void nodes(const int* __restrict__ sources, const double* __restrict__ buffer,
    double* __restrict__ force, int count) {
  // Backwards, because the end of the buffer is still in the cache.
  const int node = (gridDim.x - 1 - blockIdx.x) * BLOCK + threadIdx.x;
  if (node >= count) return;
  int source[VALENCE];
  double term[VALENCE][3];
  EACH(slot, VALENCE) source[slot] = sources[slot * count + node];
  EACH(slot, VALENCE) EACH(i, 3) term[slot][i] = source[slot] < 0 ? 0 : buffer[source[slot] + 32 * i];
  EACH(i, 3) {
    double sum = 0;
    EACH(slot, VALENCE) sum += term[slot][i];
    force[3 * node + i] = sum;
  }
}
