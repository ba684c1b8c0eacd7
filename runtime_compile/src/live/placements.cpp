#include "live/placements.hpp"

#include <fmt/core.h>
#include <cuglow/error.hpp>

#include <algorithm>
#include <cstring>

#include "live/names.hpp"
#include "live/placeable.hpp"

namespace cuglow::detail {
namespace {

const ptx::Variable* placeable_named(const Build& build, std::string_view name) {
  const auto found = std::ranges::find_if(build.info.ptx.variables, [&](const ptx::Variable& variable) {
    return (is_authors(variable) || is_virtual_table(variable)) && source_name(variable.name) == name;
  });
  return found == build.info.ptx.variables.end() ? nullptr : &*found;
}

std::vector<ptx::Initialiser::Address> function_pointers_in(const Build& build,
                                                            const ptx::Variable& variable) {
  std::vector<ptx::Initialiser::Address> pointers = ptx::evaluate_initialiser(variable).addresses;
  std::erase_if(pointers, [&](const ptx::Initialiser::Address& pointer) {
    const ptx::Function* const function = build.info.ptx.find_function(pointer.symbol);
    return !function || !function->is_defined() || function->is_kernel ||
           pointer.size != sizeof(std::uint64_t);
  });
  return pointers;
}

void write_address(const StreamRef& stream, DeviceSpan<std::byte> to, std::uint64_t address) {
  upload(stream, to, std::as_bytes(std::span{&address, 1}));
}

void fill_slot(const StreamRef& stream, const Build& build, std::string_view symbol, std::uint64_t address) {
  write_address(stream, build.module.variable<std::byte>(slot_of(symbol)), address);
}

/// A variable such as `int* cursor = buffer` must follow `buffer` to its new place.
void move_pointers_to(const StreamRef& stream, Build& build, std::string_view symbol, CUdeviceptr address) {
  for (auto& [name, holder] : build.variables) {
    for (const ptx::Initialiser::Address& pointer : holder.initialiser.addresses) {
      if (pointer.symbol != symbol || pointer.size != sizeof address) continue;
      const std::uint64_t moved = address + static_cast<std::uint64_t>(pointer.addend);
      std::ranges::copy(std::as_bytes(std::span{&moved, 1}), &holder.initial_bytes[pointer.offset]);
      if (!holder.is_placed)
        write_address(stream, holder.memory.subspan(pointer.offset, sizeof moved), moved);
    }
  }
}

}  // namespace

void Placements::add(const StreamRef& stream, Build& build, std::string_view name,
                     DeviceSpan<std::byte> memory) {
  const std::string plain_name = source_name(name);
  const ptx::Variable* const variable = placeable_named(build, plain_name);
  if (!variable) {
    throw Error{ErrorCode::not_found, "LiveProgram::place",
                fmt::format("the running build has no variable '{}'", plain_name),
                "Declare it __device__ or __constant__"};
  }
  if (variable->size != memory.size()) {
    throw Error{
        ErrorCode::size_mismatch, "LiveProgram::place",
        fmt::format("'{}' has {} bytes, and the memory {}", plain_name, variable->size, memory.size()),
        "Give memory of the variable's size"};
  }
  Placement placement{memory, {}};
  if (!function_pointers_in(build, *variable).empty()) placement.contents = to_vector(stream, memory);
  apply(stream, build, *variable, placement);
  placements_[plain_name] = std::move(placement);
}

std::vector<Diagnostic> Placements::objections_to(const Build& build) const {
  std::vector<Diagnostic> objections;
  for (const auto& [name, placement] : placements_) {
    const ptx::Variable* const variable = placeable_named(build, name);
    if (!variable || variable->size == placement.memory.size()) continue;
    objections.push_back({.message = fmt::format("'{}' has {} bytes, but the host has placed it in {}", name,
                                                 variable->size, placement.memory.size())});
  }
  return objections;
}

void Placements::apply(const StreamRef& stream, Build& build) const {
  for (const auto& [name, placement] : placements_) {
    const ptx::Variable* const variable = placeable_named(build, name);
    if (variable && variable->size == placement.memory.size()) apply(stream, build, *variable, placement);
  }
}

void Placements::apply(const StreamRef& stream, Build& build, const ptx::Variable& variable,
                       const Placement& placement) {
  const CUdeviceptr address = placement.memory.address();
  fill_slot(stream, build, variable.name, address);
  for (const ptx::Initialiser::Address& entry : function_pointers_in(build, variable)) {
    if (placement.contents.empty()) break;
    std::uint64_t function = 0;
    std::memcpy(&function, &placement.contents[entry.offset], sizeof function);
    fill_slot(stream, build, entry.symbol, function);
  }
  if (!is_virtual_table(variable)) {
    // The assembler drops a static variable that nothing uses.
    if (const auto loaded = build.variables.find(source_name(variable.name));
        loaded != build.variables.end()) {
      loaded->second.memory = placement.memory;
      loaded->second.is_placed = true;
    }
  }
  move_pointers_to(stream, build, variable.name, address);
}

}  // namespace cuglow::detail
