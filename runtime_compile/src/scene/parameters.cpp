#include "scene/parameters.hpp"

#include <fmt/core.h>
#include <cuglow/error.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

namespace cuglow::detail::scene {
namespace {

using ParameterKind = SceneParameter::Kind;
using ParameterValue = SceneParameter::Value;

static_assert(static_cast<int>(ParameterKind::colour) == static_cast<int>(layout::ParameterKind::colour));

ParameterValue nearest_value(const SceneParameter& parameter, ParameterValue value) {
  switch (parameter.kind) {
    case ParameterKind::number: return {std::clamp(value[0], parameter.low, parameter.high)};
    case ParameterKind::integer: return {std::clamp(std::round(value[0]), parameter.low, parameter.high)};
    case ParameterKind::boolean: return {value[0] != 0 ? 1.0 : 0.0};
    case ParameterKind::colour: break;
  }
  constexpr double largest = std::numeric_limits<float>::max();
  for (double& channel : value) channel = std::clamp(channel, -largest, largest);
  return value;
}

}  // namespace

void Parameters::adopt(std::span<const Named<layout::Parameter>> declarations) {
  absent_.insert(absent_.end(), current_.begin(), current_.end());
  current_.clear();
  for (const auto& [name, declared] : declarations) {
    const ParameterValue initial = std::to_array(declared.initial);
    SceneParameter& parameter = current_.emplace_back(SceneParameter{
        name, static_cast<ParameterKind>(declared.kind), initial, initial, declared.low, declared.high});
    if (const auto old = std::ranges::find(absent_, name, &SceneParameter::name); old != absent_.end()) {
      if (old->kind == parameter.kind && old->initial == initial)
        parameter.value = nearest_value(parameter, old->value);
      absent_.erase(old);
    }
    if (const auto awaited = awaited_.extract(name))
      parameter.value = nearest_value(parameter, awaited.mapped());
  }
}

bool Parameters::set(std::string_view name, const ParameterValue& value) {
  if (!std::ranges::all_of(value, [](double number) { return std::isfinite(number); })) {
    throw Error{ErrorCode::invalid_argument, "LiveScene::set",
                fmt::format("the value for '{}' is infinite or not a number", name), "Give a finite value"};
  }
  if (const auto parameter = std::ranges::find(current_, name, &SceneParameter::name);
      parameter != current_.end()) {
    parameter->value = nearest_value(*parameter, value);
    return true;
  }
  // A host may do this in every frame, so only the first time allocates.
  auto awaited = awaited_.find(name);
  if (awaited == awaited_.end()) awaited = awaited_.try_emplace(std::string{name}).first;
  awaited->second = value;
  return false;
}

void Parameters::restore_defaults() {
  for (SceneParameter& parameter : current_) parameter.value = parameter.initial;
}

bool Parameters::has_changed() const {
  return !std::ranges::equal(current_, seen_, {}, &SceneParameter::value);
}

void Parameters::mark_drawn() {
  seen_.resize(current_.size());
  std::ranges::transform(current_, seen_.begin(), &SceneParameter::value);
}

void Parameters::send(Constants& constants) const {
  for (const SceneParameter& parameter : current_) {
    const auto [first, second, third] = parameter.value;
    switch (parameter.kind) {
      case ParameterKind::number: constants.set(parameter.name, static_cast<float>(first)); break;
      case ParameterKind::integer: constants.set(parameter.name, static_cast<int>(first)); break;
      case ParameterKind::boolean: constants.set(parameter.name, first != 0); break;
      case ParameterKind::colour:
        constants.set(parameter.name, layout::float3{static_cast<float>(first), static_cast<float>(second),
                                                     static_cast<float>(third)});
        break;
    }
  }
}

}  // namespace cuglow::detail::scene
