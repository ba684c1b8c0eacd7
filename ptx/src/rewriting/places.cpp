#include "rewriting/places.hpp"

#include <utility>

namespace cuglow::ptx {

Places::Places(const Module& module, const Function& function, const LineIndex& lines)
    : module_(module), function_(function), lines_(lines) {
  const Location* last = own_location(module, function);
  for (const Statement& statement : function.body) {
    if (statement.location() && statement.location()->line != 0) last = statement.location();
    locations_.push_back(last);
  }
}

std::string_view Places::text_of(std::uint32_t statement) const {
  const std::string_view whole = function_.body_text;
  return statement < function_.body.size() ? function_.body[statement].text()
                                           : whole.substr(whole.size() - 1);
}

const Location* Places::location_of(std::uint32_t statement) const {
  const Location* const asked = statement < locations_.size() ? locations_[statement] : nullptr;
  if (std::exchange(last_asked_, asked) != asked) last_answer_ = own_location(module_, asked);
  return last_answer_;
}

Place Places::place_of(std::uint32_t statement) const {
  const Location* const own = location_of(statement);
  // The maths library's functions come with no lines.
  if (!own) return {{}, static_cast<int>(lines_.line_of(text_of(statement))), !module_.files.empty()};
  const std::string_view file = module_.file_name(own->file);
  return {std::string{file}, static_cast<int>(own->line), is_library_file(file)};
}

std::vector<Place> Places::callers_of(std::uint32_t statement) const {
  constexpr std::size_t most_callers = 4;
  std::vector<Place> callers;
  const Location* inner = location_of(statement);
  while (inner && callers.size() < most_callers && (inner = own_location(module_, inner->inlined_at)))
    callers.push_back({std::string{module_.file_name(inner->file)}, static_cast<int>(inner->line)});
  return callers;
}

}  // namespace cuglow::ptx
