// Accesses whose checks the guard shares, moves or drops. Each kernel runs as one block of 64 threads, with
// 64 ints of dynamic shared memory.
struct View {
  int* data;
  const int* indices;  // 8 of them
};

#define KERNEL(name) extern "C" __global__ void name(int* out, View view, int* data, int shift, int turns)
#define ID static_cast<int>(threadIdx.x)

__device__ int table[64];
extern __shared__ int pool[];

KERNEL(field) { out[ID] = view.data[ID + shift]; }

KERNEL(field_behind) { out[ID] = (view.data - 1)[ID + 1 + shift]; }

KERNEL(field_walk) {
  for (int* at = view.data + shift; turns > 0; --turns) *at++ = turns;
}

KERNEL(field_gather) {
  const int* const at = view.indices;
  out[ID] = view.data[at[0]] + view.data[at[1]] + view.data[at[2]] + view.data[at[3]];
}

KERNEL(argument_gather) {
  int sum = 0;
#pragma unroll 1
  for (const int* at = view.indices; turns > 0; --turns, at += 4)
    sum += data[at[0]] + data[at[1]] + data[at[2]] + data[at[3]];
  out[ID] = sum;
}

// The second index must be loaded after the store, which may have replaced it.
KERNEL(gather_after_store) {
  const int* const at = view.indices;
  const int first = data[at[0]];
  const_cast<int*>(at)[turns] = shift;
  out[ID] = first + data[at[1]];
}

KERNEL(further_later) {
  int* const own = data + ID + shift;
  own[0] = 1;
  __syncthreads();
  if (turns > 0) own[1] += own[0];
}

KERNEL(same_each_turn) {
  __shared__ int tile[64];
  int sum = 0;
#pragma unroll 1
  for (int turn = 0; turn < turns; ++turn) {
    tile[ID] = turn;
    __syncthreads();
    sum += tile[ID + shift];
    __syncthreads();
  }
  out[ID] = sum;
}

KERNEL(same_on_a_later_turn) {
#pragma unroll 1
  for (int turn = 0; turn < turns; ++turn) {
    if (turn >= 2) data[ID + shift] += turn;
    __syncthreads();
  }
}

template <int gap>
__device__ void sum_tree(int* out) {
  pool[ID] = 1;
  __syncthreads();
  for (unsigned stride = blockDim.x / 2; stride > 0; stride >>= 1) {
    if (threadIdx.x < stride) pool[threadIdx.x] += pool[threadIdx.x + stride + gap];
    __syncthreads();
  }
  out[ID] = pool[0];
}
KERNEL(tree) { sum_tree<0>(out); }
KERNEL(tree_too_far) { sum_tree<1>(out); }

// The last turn goes lowest, to element 1 + shift, so the first cannot answer for it.
KERNEL(shifted_tree) {
  pool[ID] = 1;
  __syncthreads();
  for (int stride = blockDim.x / 4; stride > 0; stride >>= 1) {
    if (ID < stride) out[ID] += pool[ID + stride + shift];
    __syncthreads();
  }
}

template <int last>
__device__ void fold(int* out) {
  __shared__ int halves[64];
  halves[ID] = ID;
  __syncthreads();
  if (ID <= last) out[ID] = halves[ID + 32];
}
KERNEL(fold_half) { fold<31>(out); }
KERNEL(fold_too_many) { fold<32>(out); }

KERNEL(allocate) {
  if (ID == 0) *reinterpret_cast<void**>(out) = malloc(64 * sizeof(int));
  table[ID] = ID;
}
