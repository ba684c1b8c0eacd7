#include "guard/known_instructions.hpp"

#include <algorithm>
#include <unordered_set>

namespace cuglow::ptx::guarding {
namespace {

using WordSet = std::unordered_set<std::string_view>;

WordSet set_of_words(std::string_view text) {
  WordSet words;
  while (!text.empty()) {
    const std::string_view word = text.substr(0, text.find(' '));
    words.insert(word);
    text.remove_prefix(std::min(text.size(), word.size() + 1));
  }
  return words;
}

}  // namespace

bool cannot_fault(std::string_view mnemonic) {
  static const WordSet mnemonics = set_of_words(
      // Arithmetic, which never traps on a GPU, not even a division by zero.
      "add sub mul mad fma div rem abs neg min max mul24 mad24 sad addc subc madc dp4a dp2a copysign testp "
      "rcp sqrt rsqrt sin cos lg2 ex2 tanh vadd vsub vabsdiff vmin vmax vshl vshr vmad vset "
      "vadd2 vsub2 vavrg2 vabsdiff2 vmin2 vmax2 vset2 vadd4 vsub4 vavrg4 vabsdiff4 vmin4 vmax4 vset4 "
      "set setp selp slct and or xor not cnot lop3 shl shr shf popc clz bfind fns brev bfe bfi bmsk szext "
      "prmt "
      // Moves and queries, which may handle an address but do not follow it.
      "mov cvt cvta isspacep istypep getctarank createpolicy activemask stacksave "
      // Direct control flow and hints.
      "bra ret exit membar nanosleep pmevent griddepcontrol");
  return mnemonics.contains(mnemonic);
}

bool has_hazard_checks(std::string_view mnemonic) {
  static const WordSet mnemonics =
      set_of_words("call brx trap brkpt bar barrier shfl vote match redux elect mma wmma movmatrix");
  return mnemonics.contains(mnemonic);
}

std::string_view unknown_modifier(const Opcode& opcode) {
  static const WordSet modifiers = set_of_words(
      "v2 v4 v8 weak volatile relaxed acquire release acq_rel mmio cta cluster gpu sys ca cg cs lu cv wb wt "
      "nc "
      "and or xor cas exch add inc dec min max noftz");
  const auto unknown = std::ranges::find_if(opcode.modifiers, [](std::string_view modifier) {
    return !modifiers.contains(modifier) && size_of_type(modifier) == 0 && !space_named(modifier) &&
           !modifier.starts_with("L1::") && !modifier.starts_with("L2::");
  });
  return unknown == opcode.modifiers.end() ? std::string_view{} : *unknown;
}

}  // namespace cuglow::ptx::guarding
