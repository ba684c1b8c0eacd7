#pragma once

#include "run/command/options.hpp"
#include "run/shared/plan.hpp"

namespace cuglow::run {

/// The part of a survey that is quick enough to come before the program starts: each source's options, and
/// the text of the sources themselves. Throws Error if a file that the user named cannot be read.
Survey survey_sources(const Options& options);

/// Adds the headers that the sources include.
Survey with_headers(Survey survey);

}  // namespace cuglow::run
