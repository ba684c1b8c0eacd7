#include "run/engine/shared_variables.hpp"

#include <fmt/core.h>
#include <cuglow/ptx/initialiser.hpp>

#include <algorithm>
#include <utility>

#include "run/engine/process.hpp"
#include "run/engine/variables.hpp"
#include "run/shared/system.hpp"

namespace cuglow::run {
namespace {

// Larger libraries are NVIDIA's or a framework's, and reading them would take seconds.
constexpr std::size_t most_searched_bytes = std::size_t{32} << 20U;

/// A static variable inside a kernel has the kernel's symbol in its own, and nvcc may spell that differently.
std::string inside_built_in_kernel(std::string_view symbol, const ptx::Module& ptx,
                                   const std::vector<std::string>& built_in_symbols) {
  for (const ptx::Function* kernel : ptx.kernels()) {
    const std::string prefix = fmt::format("_Z{}E", kernel->name.substr(1));
    if (!kernel->name.starts_with("_Z") || !symbol.starts_with(prefix)) continue;
    const auto same = std::ranges::find(built_in_symbols, comparable_name(kernel->name), comparable_name);
    if (same == built_in_symbols.end()) continue;
    const std::size_t length = same->starts_with("_Z") ? same->size() : same->size() - same->find("__Z") - 1;
    return fmt::format("_Z{}E{}", same->substr(same->size() - length + 1), symbol.substr(prefix.size()));
  }
  return std::string{symbol};
}

}  // namespace

SharedVariables::SharedVariables(BuiltInModule module, std::string file_name)
    : module_(module), file_name_(std::move(file_name)) {}

std::optional<std::string> SharedVariables::share(LiveProgram& program, const Reload& swap,
                                                  const Original& original) {
  const ptx::Module& ptx = program.build()->ptx;
  if (std::ranges::none_of(ptx.variables, is_named_variable)) return std::nullopt;
  const std::set<std::string_view> used = used_symbols(ptx);
  for (const ptx::Variable& variable : ptx.variables) {
    const bool is_idle = variable.linkage == ptx::Linkage::internal && !used.contains(variable.name);
    if (is_idle || !is_named_variable(variable)) continue;
    const std::string name = plain_name(variable.name);
    const bool is_table = variable.name.starts_with("_ZTV");
    const bool is_authors =
        std::ranges::find(swap.variables, name, &VariableFate::name) != swap.variables.end();
    if ((!is_table && !is_authors) || decided_.contains(name)) continue;

    const ptx::Variable* const first = find_named_variable(original.ptx, comparable_name(variable.name));
    const bool is_expected = first && original.used.contains(first->name);
    const std::optional<Memory> memory =
        find(variable.name, ptx, is_expected ? Search::thorough : Search::quick);
    if (memory && memory->size() != variable.size)
      return fmt::format("'{}' has {} bytes, and the program has {} for it", name, variable.size,
                         memory->size());
    decided_.insert(name);
    if (!memory) {
      if (is_expected) unshared_.push_back(name);
      continue;
    }
    program.place(variable.name, *memory);
    const ptx::Initialiser initialiser = ptx::evaluate_initialiser(variable);
    if (!initialiser.addresses.empty()) {
      allow_literals(ptx, variable, *memory);
    } else if (first && initialiser != ptx::evaluate_initialiser(*first)) {
      // The program resets a variable whose initialiser changes, but it never saw the one before this edit.
      const Stream stream{module_.context};
      program.reset(stream, name);
      stream.synchronize();
    }
  }
  return std::nullopt;
}

std::optional<Memory> SharedVariables::find(std::string_view symbol, const ptx::Module& ptx, Search search) {
  if (const auto memory = module_.variable(std::string{symbol})) return memory;
  if (!kernel_symbols_) {
    kernel_symbols_ = module_.kernel_symbols();
    for (const std::string& kernel : *kernel_symbols_) find_file_ids(kernel, file_ids_);
  }
  const std::string respelled = inside_built_in_kernel(symbol, ptx, *kernel_symbols_);
  if (const auto memory = module_.variable(respelled)) return memory;
  if (const auto memory = find_in_known_files(respelled)) return memory;
  if (search == Search::quick || std::exchange(has_searched_process_, true)) return std::nullopt;
  // The driver cannot list a module's variables, but the host code that registers them holds their symbols.
  for_each_constant_segment(most_searched_bytes,
                            [&](std::string_view data) { find_file_ids(data, file_ids_); });
  return find_in_known_files(respelled);
}

std::optional<Memory> SharedVariables::find_in_known_files(const std::string& symbol) const {
  for (const bool own_file : {true, false}) {
    for (const std::string& id : file_ids_) {
      if (is_id_of(id, file_name_) != own_file) continue;
      for (const std::string& candidate : symbols_in_file(symbol, id)) {
        if (const auto memory = module_.variable(candidate)) return memory;
      }
    }
  }
  return std::nullopt;
}

/// The program's copy of the variable points at the program's string literals, which the guard must allow.
void SharedVariables::allow_literals(const ptx::Module& ptx, const ptx::Variable& variable,
                                     Memory memory) const {
  for (const ptx::Initialiser::Address& pointer : ptx::evaluate_initialiser(variable).addresses) {
    const ptx::Variable* const target = ptx.find_variable(pointer.symbol);
    if (!target || is_named_variable(*target) || pointer.size != sizeof(CUdeviceptr)) continue;
    const Stream stream{module_.context};
    const CUdeviceptr address =
        to_vector(stream, memory.subspan(pointer.offset, pointer.size).as<CUdeviceptr>()).front();
    Process::instance().allocations.add_region(
        {address - static_cast<CUdeviceptr>(pointer.addend), target->size});
  }
}

}  // namespace cuglow::run
