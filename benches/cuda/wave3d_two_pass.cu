// 3-D Kelvin-Voigt EFIT. Fields: vx, vy, vz, xx, yy, zz, xy, xz, yz. Sixteen coefficients a material.
extern "C" __global__ void k(float* __restrict__ f, float* __restrict__ a, const unsigned char* __restrict__ id,
                             const float4* __restrict__ table, int w, long size) {
  const int z = w * w;
  const long c = (long)(blockIdx.z + 32) * z + (blockIdx.y * 4 + threadIdx.y + 32) * w + blockIdx.x * 64 + threadIdx.x + 32;
  float *v = f + c, *s = v + 3 * size, *b = a + c;
  const float4* m = table + 4 * id[c];
  if (PASS == 0) {
    float *xx = s, *yy = xx + size, *zz = yy + size, *xy = zz + size, *xz = xy + size, *yz = xz + size;
    float r[3] = {m->x * (xx[1] - *xx + *xy - xy[-w] + *xz - xz[-z]), m->y * (*xy - xy[-1] + yy[w] - *yy + *yz - yz[-z]),
                  m->z * (*xz - xz[-1] + *yz - yz[-w] + zz[z] - *zz)}, old[3] = {v[0], v[size], v[2 * size]};
    for (int i = 0; i < 3; i++) { b[i * size] = r[i]; v[i * size] = old[i] + r[i]; }
  } else {
    float e[2][6], old[6];
    for (int i = 0; i < 2; i++) {
      const float *X = i ? b : v, *Y = X + size, *Z = Y + size;
      e[i][0] = *X - X[-1]; e[i][1] = *Y - Y[-w]; e[i][2] = *Z - Z[-z];
      e[i][3] = X[w] - *X + Y[1] - *Y; e[i][4] = X[z] - *X + Z[1] - *Z; e[i][5] = Y[z] - *Y + Z[w] - *Z;
    }
    const float4 n = m[1], g[2] = {m[2], m[3]};
    const float bulk = n.x * (e[0][0] + e[0][1] + e[0][2]) + n.z * (e[1][0] + e[1][1] + e[1][2]);
    for (int i = 0; i < 6; i++) old[i] = s[i * size];
    for (int i = 0; i < 3; i++) s[i * size] = old[i] + bulk + n.y * e[0][i] + n.w * e[1][i];
    s[3 * size] = old[3] + g[0].x * e[0][3] + g[1].x * e[1][3];
    s[4 * size] = old[4] + g[0].y * e[0][4] + g[1].y * e[1][4];
    s[5 * size] = old[5] + g[0].z * e[0][5] + g[1].z * e[1][5];
  }
}
