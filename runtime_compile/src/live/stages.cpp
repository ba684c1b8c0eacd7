#include "live/stages.hpp"

#include <algorithm>
#include <utility>

#include "live/placeable.hpp"
#include "live/variables.hpp"

namespace cuglow::detail {
namespace {

// With no more than this, a block of any size fits, so a draft takes every launch that its successor does.
constexpr int draft_registers = 64;

int register_limit(const Recipe& recipe, Optimization optimization) {
  if (optimization == Optimization::full) return recipe.max_registers;
  return recipe.max_registers > 0 ? std::min(recipe.max_registers, draft_registers) : draft_registers;
}

}  // namespace

std::string ptx_name(const Source& source) {
  return source.is_ptx() ? source.name() : source.name() + " (PTX)";
}

ptx::Module read_ptx(std::string text) { return without_idle_constants(ptx::parse(std::move(text))); }

RewrittenPtx rewrite_ptx(ptx::Module module, const Rewrites& rewrites, Optimization optimization) {
  if (rewrites.makes_variables_placeable) module = without_constant_memory(std::move(module));
  std::optional<ptx::GuardedModule> guarded;
  if (rewrites.guard) {
    guarded = ptx::guard(
        module, {.max_ranges = rewrites.guard->max_ranges, .compact = optimization == Optimization::draft});
  }
  std::string text = guarded ? std::exchange(guarded->text, {}) : std::string{module.text()};
  if (rewrites.makes_variables_placeable && needs_address_slots(module))
    text = with_address_slots(ptx::parse(std::move(text)));
  return {std::move(module), std::move(text), std::move(guarded)};
}

Assembly assemble_ptx(const RewrittenPtx& ptx, const Recipe& recipe, const std::string& device_arch,
                      Optimization optimization, const std::stop_token& stop) {
  if (chosen_device() == DeviceKind::cpu) {
    Assembly unchanged;
    const auto text = std::as_bytes(std::span{ptx.text.c_str(), ptx.text.size() + 1});
    unchanged.cubin.assign(text.begin(), text.end());
    unchanged.from_cache = true;
    return unchanged;
  }
  // Code for sm_90a and its kin assembles only for that very name.
  const std::string& compiled_for = recipe.options.arch;
  return assemble(ptx.text,
                  {.arch = compiled_for.starts_with(device_arch) ? compiled_for : device_arch,
                   .optimization = optimization,
                   .name = ptx_name(recipe.source) + (ptx.guarded ? ", guarded" : ""),
                   .max_registers = register_limit(recipe, optimization),
                   .use_cache = recipe.options.use_cache},
                  stop);
}

}  // namespace cuglow::detail
