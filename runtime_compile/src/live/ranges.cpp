// How the memory that the host declares reaches a Program's kernels.
#include <fmt/core.h>
#include <cuglow/error.hpp>

#include "live/program.hpp"
#include "live/relaxed_capture.hpp"

namespace cuglow::detail {

void Program::update_ranges() {
  if (!rules_ || !rules_->is_table_stale()) return;
  const RelaxedCapture relaxed;
  // Nothing can wait for the launches that a stream had before its capture began. They may still need the
  // ranges that have been withdrawn, so those stay until the first update after the capture.
  if (order_.is_any_user_captured()) return rules_->extend_table(order_.swap_stream());
  rules_->replace_table(order_.begin_swap());
  order_.end_swap();
}

std::size_t Program::scan_pointers(const StreamRef& stream, std::string_view name,
                                   DeviceSpan<const std::byte> table, std::size_t element_bytes) {
  constexpr const char* call = "LiveProgram::scan_pointers";
  if (stream.context() != context_) {
    throw Error{ErrorCode::wrong_context, call, "the stream and the program are in different CUDA contexts",
                "Use a stream of the program's context"};
  }
  if (table.address() % sizeof(CUdeviceptr) != 0) {
    throw Error{ErrorCode::invalid_argument, call,
                fmt::format("'{}' starts at {:#x}, which is not a multiple of 8", name, table.address()),
                "Start the table at an element, since only aligned pointers are found"};
  }
  if (is_capturing(stream)) {
    throw Error{ErrorCode::invalid_argument, call,
                fmt::format("'{}' cannot be read on a stream that is being captured", name),
                "Scan before or after the capture"};
  }
  if (!rules_) return 0;
  // Another stream may be in a capture, which a wait would otherwise spoil.
  const RelaxedCapture relaxed;
  return rules_->scan(stream, name, table, element_bytes);
}

}  // namespace cuglow::detail
