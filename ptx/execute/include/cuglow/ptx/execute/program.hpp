#pragma once

#include <cuglow/ptx/module.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace cuglow::ptx::execute {

/// The most shared memory that a block may have, static and dynamic together.
inline constexpr std::uint32_t max_shared_bytes = 227 << 10;
/// The most local memory that a thread may have.
inline constexpr std::uint32_t max_local_bytes = 512 << 10;
inline constexpr std::uint32_t max_block_threads = 1024;

/// A line of the author's source or, where `file` is empty, of the PTX.
struct SourcePlace {
  std::string file{};
  int line = 0;
};

/// The module has something that the executor cannot run. what() names it, as in "the instruction
/// 'mma.sync.aligned.m16n8k8' is not supported on the CPU".
class Unsupported : public std::runtime_error {
 public:
  Unsupported(SourcePlace place, const std::string& cause) : runtime_error(cause), place_(std::move(place)) {}

  [[nodiscard]] const SourcePlace& place() const noexcept { return place_; }

 private:
  SourcePlace place_;
};

struct Kernel {
  struct Parameter {
    std::size_t offset = 0;
    std::size_t size = 0;
  };

  std::string name{};
  std::vector<Parameter> parameters{};
  std::size_t parameter_bytes = 0;
  std::uint32_t static_shared_bytes = 0;
  /// For each thread, without what recursion takes.
  std::uint32_t local_bytes = 0;
  LaunchBounds bounds{};
};

/// A __device__ or __constant__ variable.
struct ProgramVariable {
  std::string name;
  std::span<std::byte> memory;
};

struct Code;

/// A module that has been decoded for running, with the memory of its variables. Any number of threads may
/// use it, and whatever it returns lives as long as it does.
class Program {
 public:
  /// Throws Unsupported, or ParseError for PTX that is not valid. It keeps no reference to the module.
  explicit Program(const Module& module);
  Program(Program&&) noexcept;
  Program& operator=(Program&&) noexcept;
  ~Program();

  [[nodiscard]] std::span<const Kernel> kernels() const;
  /// Null if there is none.
  [[nodiscard]] const Kernel* find_kernel(std::string_view name) const;
  [[nodiscard]] std::span<const ProgramVariable> variables() const;

  [[nodiscard]] const Code& code() const { return *code_; }

 private:
  std::unique_ptr<Code> code_;
};

}  // namespace cuglow::ptx::execute
