#pragma once

#include "guard/writer.hpp"

namespace cuglow::ptx::guarding {

/// Writes the tests of a batch's addresses, and the reports for when one fails.
void write_batch(Writer& writer, const Batch& batch);

}  // namespace cuglow::ptx::guarding
