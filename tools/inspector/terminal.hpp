#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <thread>

namespace cuglow::inspector {

enum class Tone { strong, faint, good, bad, warning, accent };

/// With control characters replaced, so that text from a file cannot command the terminal. Tabs become
/// spaces, and bytes that are not UTF-8 become U+FFFD.
std::string printable(std::string_view text);
/// printable(text), in colour if standard output is a terminal and NO_COLOR is not set.
std::string paint(Tone tone, std::string_view text);
/// printable(text), cut or padded to `columns`.
std::string fit(std::string_view text, std::size_t columns);
/// "1 loop", "2 loops".
std::string counted(std::uint64_t count, std::string_view noun);
/// Writes a message of one line or more to standard error.
void tell(std::string_view message);

/// Says on standard error what is going on, if it is still alive after a second.
class ProgressNote {
 public:
  explicit ProgressNote(std::string activity);

 private:
  std::jthread thread_;
};

}  // namespace cuglow::inspector
