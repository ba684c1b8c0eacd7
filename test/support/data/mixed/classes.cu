// Classes with members for both sides. Those that only the host can use still take up their room.
#include <fstream>
#include <iostream>
#include <memory>
#include <string>
#include <vector>

struct Grid {
  char tag;
  std::string name;
  std::vector<int> history;
  std::unique_ptr<float[]> staging;
  float* cells;

  explicit Grid(int count) : staging(new float[count]) { cudaMalloc(&cells, count * sizeof(float)); }
  ~Grid() { cudaFree(cells); }
  void describe(std::ostream& out) const;
  __device__ float at(int index) const { return cells[index]; }
};

void Grid::describe(std::ostream& out) const { out << name << history.size(); }

class Shape {
 public:
  __device__ virtual float area() const = 0;
  virtual void print() const { std::cout << "shape"; }
};

class Square : public Shape {
 public:
  __device__ explicit Square(float side) : side_(side) {}
  __device__ float area() const override { return side_ * side_; }
  void print() const override { std::cout << side_; }

 private:
  float side_;
};

struct Saved {
  int value;
  virtual void save(std::ofstream& file) { file << value; }
  virtual void print(std::wostream& out) { out << value; }
};

struct Printed {
  int value;
  virtual void print(std::wostream& out) { out << value; }
};

typedef struct {
  char tag;
  double value;
} __attribute__((packed)) Packed;

static_assert(!std::is_trivially_copyable<Grid>::value);

__global__ void take(Saved, Printed, Packed) {}

__global__ void first_cell(const Grid* grid, float* out) { *out = grid->at(0); }

extern "C" __global__ void fill(float* out) {
  const Square square(threadIdx.x);
  const Shape& shape = square;
  out[threadIdx.x] = shape.area() + sizeof(Grid) * 1000 + sizeof(Square);
}

int main() { Grid{4}.describe(std::cout); }
