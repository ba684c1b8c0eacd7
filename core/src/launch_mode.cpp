#include <cuglow/launch_mode.hpp>

namespace cuglow {

LaunchMode LaunchMode::of(LaunchAttributes attributes) noexcept {
  LaunchMode mode;
  for (const auto& attribute : attributes) {
    const CUlaunchAttributeValue& value = attribute.value;
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) {
      mode.cooperative = value.cooperative != 0;
    } else if (attribute.id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION && value.clusterDim.x != 0) {
      mode.cluster = Dim3{value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
    } else if (attribute.id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION) {
      mode.programmatic_dependency = value.programmaticStreamSerializationAllowed != 0;
    }
  }
  return mode;
}

ModeAttributes::ModeAttributes(const LaunchMode& mode) noexcept {
  const auto add = [this](CUlaunchAttributeID id) -> CUlaunchAttributeValue& {
    attributes_[count_].id = id;
    return attributes_[count_++].value;
  };
  if (mode.cooperative) add(CU_LAUNCH_ATTRIBUTE_COOPERATIVE).cooperative = *mode.cooperative ? 1 : 0;
  if (const auto& blocks = mode.cluster)
    add(CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION).clusterDim = {blocks->x, blocks->y, blocks->z};
  if (mode.programmatic_dependency)
    add(CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION).programmaticStreamSerializationAllowed = 1;
}

}  // namespace cuglow
