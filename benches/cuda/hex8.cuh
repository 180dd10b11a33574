// St. Venant-Kirchhoff at one Gauss point of a trilinear hexahedron.
// Corners and points are numbered by the bits z y x. Arrays hold element after element in tiles, [tile][entry][lane].
#define EACH(i, n) _Pragma("unroll") for (int i = 0; i < n; i++)
#define INLINE __device__ __forceinline__
#define INPUTS const int* __restrict__ cells, const double* __restrict__ X, const double* __restrict__ u, \
    const double* __restrict__ stored, double lambda, double mu
constexpr int TILE = 16, BLOCK = 128;
constexpr double GAUSS = 0.57735026918962576;
struct Mat { double m[3][3]; };
// inverse.m[j][m] is d xi_j / d X_m.
struct Point { Mat inverse, F, S; double weight; };

// From these numbers to VTK's, and back.
INLINE int vtk(int a) { return a ^ (a >> 1 & 1); }
INLINE double sign(int a, int axis) { return a >> axis & 1 ? 1.0 : -1.0; }
INLINE double shape(int a, int q, int axis) { return (a ^ q) >> axis & 1 ? (1 - GAUSS) / 2 : (1 + GAUSS) / 2; }
// d N_a / d xi_j at point q.
INLINE double slope(int a, int q, int j) { return sign(a, j) / 2 * (shape(a, q, (j + 1) % 3) * shape(a, q, (j + 2) % 3)); }
INLINE long tiled(int e, int entries, int entry, int tile) { return ((long)(e / tile) * entries + entry) * tile + e % tile; }

// A times the transpose of B.
INLINE Mat times_transpose(const Mat& A, const Mat& B) {
  Mat C;
  EACH(i, 3) EACH(j, 3) C.m[i][j] = A.m[i][0] * B.m[j][0] + A.m[i][1] * B.m[j][1] + A.m[i][2] * B.m[j][2];
  return C;
}

// J and D are the derivatives of X and u by xi. With STORED, J is not used.
INLINE Point evaluate(const Mat& J, const Mat& D, const double* stored, int e, int q, double lambda, double mu) {
  Point p;
  if (STORED) {
    const double* own = stored + tiled(e, 80, 10 * q, 32);
    EACH(j, 3) EACH(m, 3) p.inverse.m[j][m] = own[(3 * j + m) * 32];
    p.weight = own[9 * 32];
  } else {
    EACH(j, 3) EACH(m, 3) {
      const int j1 = (j + 1) % 3, j2 = (j + 2) % 3, m1 = (m + 1) % 3, m2 = (m + 2) % 3;
      p.inverse.m[j][m] = J.m[m1][j1] * J.m[m2][j2] - J.m[m1][j2] * J.m[m2][j1];
    }
    p.weight = p.inverse.m[0][0] * J.m[0][0] + p.inverse.m[0][1] * J.m[1][0] + p.inverse.m[0][2] * J.m[2][0];
    const double reciprocal = 1 / p.weight;
    EACH(j, 3) EACH(m, 3) p.inverse.m[j][m] *= reciprocal;
  }
  Mat H, twice_E;
  EACH(i, 3) EACH(m, 3)
    H.m[i][m] = D.m[i][0] * p.inverse.m[0][m] + D.m[i][1] * p.inverse.m[1][m] + D.m[i][2] * p.inverse.m[2][m];
  EACH(i, 3) EACH(j, i + 1) twice_E.m[i][j] = twice_E.m[j][i] =
    H.m[i][j] + H.m[j][i] + H.m[0][i] * H.m[0][j] + H.m[1][i] * H.m[1][j] + H.m[2][i] * H.m[2][j];
  const double pressure = lambda / 2 * (twice_E.m[0][0] + twice_E.m[1][1] + twice_E.m[2][2]);
  EACH(i, 3) EACH(j, 3) {
    p.F.m[i][j] = i == j ? H.m[i][j] + 1 : H.m[i][j];
    p.S.m[i][j] = i == j ? mu * twice_E.m[i][j] + pressure : mu * twice_E.m[i][j];
  }
  return p;
}

// For a block that takes one tile with a thread for each point. Each gathers one node into `nodal`, which is shared.
INLINE Point evaluate_together(INPUTS, double (*nodal)[6][TILE]) {
  const int lane = threadIdx.x % TILE, q = threadIdx.x / TILE, e = blockIdx.x * TILE + lane;
  const int node = cells[tiled(e, 8, vtk(q), 32)];
  EACH(i, 3) {
    nodal[q][i][lane] = u[3 * node + i];
    if (!STORED) nodal[q][3 + i][lane] = X[3 * node + i];
  }
  __syncthreads();
  Mat J = {}, D = {};
  EACH(a, 8) EACH(i, 3) EACH(j, 3) {
    D.m[i][j] += nodal[a][i][lane] * slope(a, q, j);
    if (!STORED) J.m[i][j] += nodal[a][3 + i][lane] * slope(a, q, j);
  }
  return evaluate(J, D, stored, e, q, lambda, mu);
}
