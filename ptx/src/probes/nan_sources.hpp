// Decides which NaNs are the author's.
//
// The maths library is inlined into the author's line, and PTX does not say where it starts or ends. It often
// computes a NaN and then chooses another result, as acosf(1) does, and so does code that the optimiser has
// hoisted out of an if. Such a NaN is harmless only because a choice throws it away. So an instruction is
// checked by itself if its result is sure to be used. Those whose results all pass through a choice form a
// region, and only what comes out of that is checked, against what went into its statement of the source.
#pragma once

#include <map>

#include "probes/dataflow.hpp"
#include "rewriting/places.hpp"

namespace cuglow::ptx::probing {

struct Region {
  struct Input {
    std::uint32_t from = 0;
    /// The statements of the region before which it is looked at.
    std::vector<std::uint32_t> readers{};
    /// Whether the result is computed from it on every path. If not, a report leaves it out.
    bool is_operand = false;
  };

  /// The choices that write the region's result. They belong to one statement of the source.
  std::vector<std::uint32_t> ends{};
  /// An instruction of it that can make a NaN, for the report's line.
  std::uint32_t culprit = 0;
  std::vector<Input> inputs{};
  /// An instruction that comes before all of it, on every path.
  std::uint32_t start = 0;
};

/// A float register that choices write. Other instructions may write it too.
struct ChosenRegister {
  std::uint32_t number = 0;
  std::vector<Region> regions{};
};

struct NanSources {
  /// For each statement, whether its result is sure to be used.
  std::vector<bool> is_used;
  std::vector<ChosenRegister> chosen;
  /// Which of `chosen` are to be tested just before a statement.
  std::multimap<std::uint32_t, std::uint32_t> tests;
};

NanSources find_nan_sources(const Module& module, const Function& function, const Dataflow& flow,
                            const Places& places);

/// Whether it is one of the maths library's functions that were not inlined. Those are not checked inside.
bool is_maths_library(const Module& module, const Function& function);

}  // namespace cuglow::ptx::probing
