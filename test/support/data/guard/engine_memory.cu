// Pointers as engines pass them. Each kernel copies one int to `out`, and `which` picks the way to it.
struct Particles {
  float mass;
  int* position;
  int* velocity;
};

struct World {
  int step;
  Particles particles;
  unsigned long long address;
  int* layers[3];
};

struct Many {
  int* rows[100];
};

struct Wrapper {
  int* data;
};

struct Mesh {
  int count;
  int* vertices;
};

#define KERNEL(name, first) extern "C" __global__ void name(first, int which, int index, int* out)

__device__ __noinline__ int element_of(const int* values, int index) { return values[index]; }

KERNEL(nested, World world) { *out = world.particles.velocity[index]; }
KERNEL(as_integer, World world) { *out = reinterpret_cast<int*>(world.address)[index]; }
KERNEL(last_layer, World world) { *out = world.layers[2][index]; }
KERNEL(any_layer, World world) { *out = world.layers[which][index]; }
KERNEL(in_a_call, World world) { *out = element_of(world.particles.velocity, index); }
KERNEL(many, Many many) { *out = many.rows[which][index]; }
KERNEL(wrapped, Wrapper wrapper) { *out = wrapper.data[index]; }
KERNEL(wrapped_in_a_call, Wrapper wrapper) { *out = element_of(wrapper.data, index); }
KERNEL(direct, int* values) { *out = values[index]; }
KERNEL(table, int** rows) { *out = rows[which][index]; }
KERNEL(meshes, Mesh* meshes) { *out = meshes[which].vertices[index]; }

// A thread for each row, and `which` rows.
KERNEL(every_row, int** rows) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row < which) atomicAdd(out, rows[row][index]);
}
