// The density of each particle of a fluid, from its neighbours in a uniform grid. Cells are one radius wide.
struct Particles {
  const float4* positions;
  const int* sorted;  // The particles' indices, in the order of their cells.
  const int* cell_start;
  const int* cell_end;
  float* densities;
  int count;
  int cells;  // Along each axis.
  float radius;
};

__device__ int3 cell_of(float4 position, float radius) {
  return make_int3(position.x / radius, position.y / radius, position.z / radius);
}

extern "C" __global__ void density(Particles particles) {
  int id = blockIdx.x * blockDim.x + threadIdx.x;
  if (id >= particles.count) return;
  int self = particles.sorted[id];
  float4 own = particles.positions[self];
  int3 home = cell_of(own, particles.radius);
  int n = particles.cells;
  float reach = particles.radius * particles.radius;
  float sum = 0;
  for (int z = home.z - 1; z <= home.z + 1; z++)
    for (int y = home.y - 1; y <= home.y + 1; y++)
      for (int x = home.x - 1; x <= home.x + 1; x++) {
        if (x < 0 || y < 0 || z < 0 || x >= n || y >= n || z >= n) continue;
        int cell = (z * n + y) * n + x;
        for (int k = particles.cell_start[cell]; k < particles.cell_end[cell]; k++) {
          float4 other = particles.positions[particles.sorted[k]];
          float dx = other.x - own.x, dy = other.y - own.y, dz = other.z - own.z;
          float gap = reach - (dx * dx + dy * dy + dz * dz);
          if (gap > 0) sum += other.w * gap * gap * gap;
        }
      }
  particles.densities[self] = sum;
}
