#pragma once

#include <optional>
#include <span>

#include "guard/launch_rules.hpp"

namespace cuglow::detail {

/// The host's side of one guarded module: it gives each launch its hidden parameter, and reads the verdict.
class LoadedGuard {
 public:
  /// `kernels` are the loaded ones, in the order of the module's.
  LoadedGuard(const ContextRef& context, ptx::GuardedModule module, std::span<const Function> kernels,
              std::span<const FunctionResources> resources, ptx::RangeList variables);

  /// Whether the kernel reads the table of ranges, which must then be up to date before parameters_for().
  [[nodiscard]] bool looks_up(std::size_t kernel) const { return module_.kernels[kernel].looks_up; }
  /// The address of each of the guarded kernel's parameters: `arguments`, and then the hidden one. They are
  /// valid until the next call. There are none if the launch is refused, which has_stopped() then reports. A
  /// pointer that the rules know nothing of is looked for in `captured_memory`. It allocates nothing.
  [[nodiscard]] std::span<const void* const> parameters_for(
      std::size_t kernel, LaunchRules& rules, const LaunchShape& shape, Arguments arguments,
      std::span<const ptx::MemoryRange> captured_memory);
  /// The memory that the last call found its arguments to lead to.
  [[nodiscard]] const std::vector<ptx::MemoryRange>& last_memory() const noexcept { return ranges_; }

  /// Whether a thread has been stopped, and its report has arrived. It reads host memory only.
  [[nodiscard]] bool has_stopped() const noexcept;
  /// Once it has stopped: whether that was for want of time or stack, of which optimised code needs less.
  [[nodiscard]] bool ran_short() const;
  /// Once it has stopped. `names` is the memory that the report may mention, and `types` may be null.
  [[nodiscard]] ptx::Fault explain(std::vector<ptx::NamedRange> names, bool is_all_declared,
                                   const ptx::Reflection* types) const;

 private:
  struct Kernel {
    Function function;
    std::uint32_t static_shared_bytes;
    ptx::StackNeed stack;
  };

  struct Refusal {
    /// Site::Kind::stack or grid_time.
    ptx::Site::Kind lack;
    std::size_t kernel = 0;
    std::uint64_t blocks = 0;
    Milliseconds budget{};
  };

  [[nodiscard]] ptx::Fault explain(const Refusal& refusal) const;
  [[nodiscard]] ptx::LaunchHeader header_for(std::size_t kernel, const LaunchRules& rules,
                                             const LaunchShape& shape, std::size_t stack);
  /// These fill ranges_ and members_.
  void resolve_arguments(const ptx::GuardedKernel& kernel, LaunchRules& rules, Arguments arguments,
                         std::span<const ptx::MemoryRange> captured_memory);
  void resolve_members(const ptx::GuardedKernel& kernel, LaunchRules& rules, Arguments arguments,
                       std::span<const ptx::MemoryRange> captured_memory);
  /// Of the surfaces among the arguments in ranges_.
  [[nodiscard]] std::uint32_t largest_pixel() const;

  ContextRef context_;
  ptx::GuardedModule module_;
  ptx::RangeList variables_;
  bool uses_surfaces_;
  std::vector<Kernel> kernels_;
  PinnedBuffer<std::byte> record_;
  CUdeviceptr record_on_device_ = 0;
  std::uint32_t serial_ = 0;
  /// Why a launch was refused, if the guarded code could not have stopped it in time.
  std::optional<Refusal> refusal_;

  // Room for one launch.
  std::vector<std::byte> hidden_;
  std::vector<const void*> values_;
  std::vector<ptx::MemoryRange> ranges_;
  std::vector<std::uint16_t> members_;
};

}  // namespace cuglow::detail
