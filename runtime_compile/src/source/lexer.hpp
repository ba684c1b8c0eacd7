#pragma once

// Text in, preprocessing tokens out. Any bytes are accepted: judging them is left to NVRTC.

#include "source/token.hpp"

namespace cuglow::source {

/// The tokens point into `text`, or into `store` where a backslash joins two lines in the middle of one.
Tokens lex(std::string_view text, const File* file, TextStore& store);

}  // namespace cuglow::source
