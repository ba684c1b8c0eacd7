// GLM on both sides.
#include <cuda.h>

#include <glm/glm.hpp>
#include <glm/gtc/matrix_transform.hpp>
#include <iostream>

__global__ void take(char, glm::vec3, glm::mat4) {}

extern "C" __global__ void fill(float* out) {
  const glm::mat4 shift = glm::translate(glm::mat4(1), glm::vec3(1, 2, 3));
  const glm::vec4 moved = shift * glm::vec4(threadIdx.x, 0, 0, 1);
  out[threadIdx.x] = glm::dot(moved, glm::clamp(moved, 0.0F, 8.0F));
}

int main() { std::cout << glm::length(glm::vec3(1)); }
