// One step of the flock: `steer`, then `advance`. Edit it while example-flock runs.
#include <cooperative_groups.h>

#include "world.hpp"

using namespace flock;

__device__ Tally tally;

constexpr float fixed_point = 256;

__device__ int cell_of(float2 position) { return int(position.y) * columns + int(position.x); }

__device__ float2 with_length(float2 vector, float length) {
  const float scale = length * rsqrtf(vector.x * vector.x + vector.y * vector.y + 1e-12f);
  return {vector.x * scale, vector.y * scale};
}

__device__ void enter_cell(const World& world, const Bird& bird) {
  Cell& cell = world.cells[cell_of(bird.position)];
  atomicAdd(&cell.birds, 1);
  atomicAdd(&cell.position_x, int(bird.position.x * fixed_point));
  atomicAdd(&cell.position_y, int(bird.position.y * fixed_point));
  atomicAdd(&cell.velocity_x, int(bird.velocity.x * fixed_point));
  atomicAdd(&cell.velocity_y, int(bird.velocity.y * fixed_point));
}

__device__ void turn(const World& world, Bird& bird) {
  const Cell cell = world.cells[cell_of(bird.position)];
  const Species species = world.species[bird.species];
  const float2 goal = species.route[bird.waypoint];
  const float2 to_goal{goal.x - bird.position.x, goal.y - bird.position.y};
  if (hypotf(to_goal.x, to_goal.y) < 2.5f) bird.waypoint = (bird.waypoint + 1) % species.waypoints;

  // A bird heads for its goal, flies as its neighbours do, and leaves the middle of a crowd.
  const float to_mean = 1 / (cell.birds * fixed_point), alignment = 1.5f;
  const float2 seek = with_length(to_goal, 14);
  const float2 spread =
      with_length({bird.position.x - cell.position_x * to_mean, bird.position.y - cell.position_y * to_mean},
                  fminf(cell.birds - 1, 24));
  const float2 force{seek.x + spread.x + alignment * (cell.velocity_x * to_mean - bird.velocity.x),
                     seek.y + spread.y + alignment * (cell.velocity_y * to_mean - bird.velocity.y)};
  bird.velocity =
      with_length({bird.velocity.x + force.x * world.time_step, bird.velocity.y + force.y * world.time_step},
                  species.speed);
  bird.crowd = cell.birds;
}

// The engine sizes the grid for the first build. The launch bounds keep an edit from taking so many registers
// that this grid no longer fits the GPU.
__global__ void __launch_bounds__(128, 4) steer(World world) {
  const auto grid = cooperative_groups::this_grid();
  const int first = grid.thread_rank(), stride = grid.num_threads();
  for (int index = first; index < world.bird_count; index += stride) enter_cell(world, world.birds[index]);
  grid.sync();
  for (int index = first; index < world.bird_count; index += stride) turn(world, world.birds[index]);
}

// The engine defines WIND while it runs.
#ifndef WIND
#define WIND 0
#endif

__global__ void advance(World world) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index >= world.bird_count) return;
  Bird& bird = world.birds[index];
  const float x = bird.position.x + (bird.velocity.x + WIND) * world.time_step;
  const float y = bird.position.y + bird.velocity.y * world.time_step;
  bird.position = {fminf(fmaxf(x, 0), columns - 0.01f), fminf(fmaxf(y, 0), rows - 0.01f)};
  if (index == 0) {
    tally.steps += 1;
    tally.windy_steps += WIND != 0;
  }
}
