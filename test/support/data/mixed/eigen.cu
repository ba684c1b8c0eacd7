// Eigen's fixed-size types, in a kernel and as its parameters.
#include <Eigen/Dense>
#include <iostream>

__global__ void take(char, Eigen::Vector4f, char, Eigen::Matrix3d, Eigen::Quaternionf) {}

extern "C" __global__ void fill(float* out) {
  const Eigen::Vector3f ray = Eigen::Vector3f(threadIdx.x, 2, 4).cross(Eigen::Vector3f::UnitY());
  Eigen::Matrix3f turn;
  turn << 2, 0, 0, 0, 4, 1, 0, 0, 1;
  out[threadIdx.x] = (turn.transpose() * ray).cwiseAbs().sum() + turn.determinant() + ray.squaredNorm();
}

int main() { std::cout << Eigen::MatrixXf::Random(3, 3); }
