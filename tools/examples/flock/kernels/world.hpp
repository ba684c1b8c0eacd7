// The data that the engine shares with its kernels. The engine is compiled with these layouts, so an edit
// that moves a member is refused until the engine has been rebuilt.
#pragma once

#ifndef __CUDACC__
#include <vector_types.h>
#endif

namespace flock {

/// The world is a grid of cells, and a cell's side is the unit of length.
constexpr int columns = 32, rows = 18;

struct Bird {
  float2 position;
  float2 velocity;
  int species;
  /// Which point of its species' route it is flying to.
  int waypoint;
  /// How many birds it found in its cell in the last step, itself included.
  int crowd;
};

/// Sums over the birds in a cell. They are fixed-point, so the order in which birds add to them has no
/// effect.
struct Cell {
  int birds;
  int position_x, position_y;
  int velocity_x, velocity_y;
};

struct Species {
  /// Each route is an allocation of its own.
  const float2* route;
  int waypoints;
  float speed;
};

/// Kernels take this by value.
struct World {
  Bird* birds;
  Cell* cells;
  const Species* species;
  int bird_count;
  float time_step;
};

/// The simulation's own count of its work, which it keeps across reloads.
struct Tally {
  int steps;
  int windy_steps;
};

}  // namespace flock
