// Draws the engine's birds, with fading trails. Edit it while example-flock runs.
#include <cuglow/live.cuh>
#include <cuglow/maths.cuh>

#include "world.hpp"

using namespace cuglow;

CUGLOW_HOST_ARRAY(const flock::Bird, birds);
CUGLOW_COLOR(sky, 0, 0, 0);
CUGLOW_FLOAT(trail, 0.85, 0, 0.99);
CUGLOW_BUFFER(float3, light, per_pixel());

CUGLOW_PASS(fade, over(light)) { light[thread.xy] *= trail; }

CUGLOW_PASS(mark, over(birds)) {
  const flock::Bird bird = birds[thread.index];
  const int x = bird.position.x / flock::columns * light.width;
  const int y = bird.position.y / flock::rows * light.height;
  if (!light.contains(x, y)) return;
  const float3 colour = bird.species == 0   ? float3{1, 0.5f, 0.15f}
                        : bird.species == 1 ? float3{0.2f, 0.7f, 1}
                                            : float3{0.5f, 1, 0.4f};
  atomicAdd(&light(x, y).x, colour.x);
  atomicAdd(&light(x, y).y, colour.y);
  atomicAdd(&light(x, y).z, colour.z);
}

CUGLOW_PASS(show, over(picture)) { picture[thread.xy] = to_pixel(sky + light[thread.xy]); }
