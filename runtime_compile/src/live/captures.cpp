#include "live/captures.hpp"

#include <algorithm>

namespace cuglow::detail {

CapturedKernel::CapturedKernel(Binding& launched)
    : binding(launched.weak_from_this()),
      name(launched.name),
      signature(launched.signature),
      need(launched.need),
      attributes(launched.attributes) {}

SavedArguments::SavedArguments(std::span<const ParameterType> signature, const void* const* values) {
  for (const ParameterType& type : signature) {
    const auto* const value = static_cast<const std::byte*>(*values++);
    bytes_.insert(bytes_.end(), value, value + type.size);
  }
  for (const std::byte* next = bytes_.data(); const ParameterType& type : signature) {
    values_.push_back(next);
    next += type.size;
  }
}

CaptureRecord& Captures::record_for(const ContextRef& context, const Capture& capture,
                                    std::shared_ptr<const void> build) {
  auto record =
      std::ranges::find(records_, capture.id, [](const CaptureRecord& each) { return each.capture.id; });
  std::shared_ptr<CaptureRecord::Keepers> keepers =
      record == records_.end() ? nullptr : record->keepers.lock();
  if (!keepers) {
    keepers = std::make_shared<CaptureRecord::Keepers>();
    tie_to_graph(context, capture.graph, keepers);
    alive().push_front({capture, keepers});
    record = records_.begin();
  }
  if (build && std::ranges::find(*keepers, build) == keepers->end()) keepers->push_back(std::move(build));
  return *record;
}

std::list<CaptureRecord>& Captures::alive() {
  records_.remove_if([](const CaptureRecord& record) { return record.keepers.expired(); });
  return records_;
}

}  // namespace cuglow::detail
