#include "run/engine/graph_node.hpp"

#include <algorithm>

#include "run/engine/launch.hpp"

namespace cuglow::run {

GraphNode::GraphNode(CUgraphExec owner, const KernelNode& node, const BuiltInKernel& built_in,
                     std::span<const BuiltInKernel::Parameter> parameters)
    : executable(owner),
      handle(node.handle),
      kernel(node.kernel),
      shape(node.shape),
      mode(node.mode),
      built_in_(built_in.module.context, built_in.function),
      buffer_(parameters.empty() ? 0 : parameters.back().offset + parameters.back().size) {
  const std::byte* const packed = packed_arguments(node.extra);
  for (const auto& [offset, size] : parameters) {
    const auto* const value =
        packed ? packed + offset : static_cast<const std::byte*>(node.values[values_.size()]);
    std::copy_n(value, size, &buffer_[offset]);
    values_.push_back(&buffer_[offset]);
  }
}

void GraphNode::restore() {
  if (is_redirected) built_in_.set_node(executable, handle, shape, arguments());
  is_redirected = false;
  build.reset();
}

}  // namespace cuglow::run
