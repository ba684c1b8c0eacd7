#pragma once

#include <cuda.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace cuglow::fake {

struct Launch {
  std::string symbol;
  CUmodule module;
  CUstream stream;
  std::array<unsigned, 3> grid;
  std::array<unsigned, 3> block;
  unsigned shared_bytes;
  std::vector<std::vector<std::byte>> arguments{};
  std::vector<CUlaunchAttributeID> attributes{};
  bool is_cooperative = false;
  /// Zeros unless an attribute gives it.
  std::array<unsigned, 3> cluster{};
};

/// What a test can ask of the fake driver. A child process is steered by FAKE_CUDA_FAIL=cuInit=100, which
/// fails every such call, and exits with 70 if it leaked or broke a rule.
class Control {
 public:
  /// Forgets the counts, launches, violations and planned failures.
  virtual void reset() = 0;

  /// Calls of one function, or of all for "".
  [[nodiscard]] virtual int calls(const std::string& name = "") = 0;
  [[nodiscard]] virtual int calls_on_this_thread(const std::string& name) = 0;
  [[nodiscard]] virtual std::vector<Launch> launches() = 0;
  /// How many launches, on any stream, must finish before what the calling thread queues on `stream` next.
  [[nodiscard]] virtual std::uint64_t launches_before(CUstream stream) = 0;
  /// Returns and forgets each call so far that a real driver would refuse or crash on.
  [[nodiscard]] virtual std::vector<std::string> take_violations() = 0;
  /// One word for each object that is alive in the context, such as "module".
  [[nodiscard]] virtual std::vector<std::string> objects(CUcontext context) = 0;
  [[nodiscard]] virtual bool is_calling_thread_inside() = 0;

  /// Fails the `nth` call from now, counting from 1, of one function or of any for "".
  virtual void fail(const std::string& name, CUresult result, int nth = 1) = 0;
  /// The function that the planned failure hit; empty until it has.
  [[nodiscard]] virtual std::string failed_call() = 0;
  /// While held, queued work finishes only when someone waits for it.
  virtual void hold_work(bool held) = 0;
  /// From now on a GL image is another array at each map, as cuda.h allows.
  virtual void move_arrays() = 0;

 protected:
  ~Control() = default;
};

}  // namespace cuglow::fake
