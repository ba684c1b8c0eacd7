#pragma once

// NVRTC takes the byte 0xFF in a text that it gets from memory for the end of that text, and says nothing. It
// is a common letter in Windows-1251. So each one is spelled in another way that means the same to NVRTC:
// \377 in a literal of plain chars, and elsewhere the UTF-8 for U+00FF, since NVRTC reads every other stray
// byte as Latin-1. Every line keeps its number.

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "nvrtc_call.hpp"

namespace cuglow::compiler {

bool has_byte_ff(const NvrtcCall& call);

/// A call with no 0xFF in its texts.
class RespelledCall {
 public:
  explicit RespelledCall(NvrtcCall original);

  [[nodiscard]] const NvrtcCall& call() const { return call_; }

  /// NVRTC's log, with the lines that it quotes and its carets as they are in the original texts.
  [[nodiscard]] std::string as_written(std::string_view log) const;

 private:
  struct ChangedLine {
    std::string original;
    /// For each byte of the respelled line, the offset of the original byte.
    std::vector<std::size_t> columns;
  };

  std::string respell(std::string_view text);

  NvrtcCall call_;
  /// By the respelled line.
  std::map<std::string, ChangedLine, std::less<>> changed_lines_;
};

}  // namespace cuglow::compiler
