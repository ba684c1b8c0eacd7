#pragma once

// An edit changes few of a draft's functions. So the draft is cut into pieces, each piece's
// machine code is kept in the cache, and only the pieces that are new are assembled before all are linked.

#include <cuglow/assembler.hpp>
#include <cuglow/ptx/link.hpp>

#include <optional>

namespace cuglow::compiler {

/// As assemble(), for the pieces of a draft (see ptx::split). Starting the assembler once for each piece
/// costs more than it saves when most of them are new, so the result is then empty. It is empty after any
/// failure too, which assembling the whole module will explain.
std::optional<Assembly> assemble_new_pieces(const ptx::Pieces& pieces, const AssembleOptions& options,
                                            const std::stop_token& stop);

/// Puts every piece in the cache, for the next edit.
void prepare_pieces(const ptx::Pieces& pieces, const AssembleOptions& options, const std::stop_token& stop);

}  // namespace cuglow::compiler
