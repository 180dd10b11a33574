// 2-D Kelvin-Voigt EFIT. Fields: vx, vy, sxx, syy, sxy. One byte per cell picks eight coefficients.
extern "C" __global__ void k(float* __restrict__ f, float* __restrict__ a, const unsigned char* __restrict__ id,
                             const float4* __restrict__ table, int w, long plane) {
  const long c = (long)(blockIdx.y * 2 + threadIdx.y + 32) * w + blockIdx.x * 128 + threadIdx.x + 32;
  float *vx = f + c, *vy = vx + plane, *xx = vy + plane, *yy = xx + plane, *xy = yy + plane, *ax = a + c, *ay = ax + plane;
  const float4 p = table[2 * id[c]], q = table[2 * id[c] + 1];
  if (PASS == 0) {
    float x = p.x * (xx[1] - xx[0] + xy[0] - xy[-w]), y = p.y * (xy[0] - xy[-1] + yy[w] - yy[0]);
    float u = *vx, v = *vy;
    *ax = x; *ay = y; *vx = u + x; *vy = v + y;
  } else {
    float ex = vx[0] - vx[-1], ey = vy[0] - vy[-w], es = vx[w] - vx[0] + vy[1] - vy[0];
    float rx = ax[0] - ax[-1], ry = ay[0] - ay[-w], rs = ax[w] - ax[0] + ay[1] - ay[0];
    float s0 = *xx, s1 = *yy, s2 = *xy;
    *xx = s0 + p.z * ex + p.w * ey + q.y * rx + q.z * ry;
    *yy = s1 + p.w * ex + p.z * ey + q.z * rx + q.y * ry;
    *xy = s2 + q.x * es + q.w * rs;
  }
}
