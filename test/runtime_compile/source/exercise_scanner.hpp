#pragma once

#include <string>

namespace cuglow::source {

/// The text with its macros expanded, or the error. Any header that it includes is the text itself.
std::string preprocessed(const std::string& text);

/// Takes any bytes through every step that needs no NVRTC. Returns the device code, or the refusal.
std::string exercise_scanner(const std::string& text);

}  // namespace cuglow::source
