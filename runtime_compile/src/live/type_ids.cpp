#include "live/type_ids.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/request.hpp"
#include "compiler/text.hpp"
#include "compiler/toolkit.hpp"

namespace cuglow::detail {
namespace {

std::string type_question(const std::string& variable) {
  return fmt::format("&__cuglow_number<__cuglow_type_id<decltype(::{})>()>", variable);
}

}  // namespace

TypeIds find_type_ids(Compiler& compiler, const Source& source, CompileOptions options,
                      std::vector<std::string> variables, const std::stop_token& stop) {
  if (variables.empty() || source.is_ptx()) return {};
  if (compiler::nvrtc().at_least(12, 4)) options.extra_options.emplace_back(compiler::parse_only_option);

  Compilation answers;
  const auto was_refused = [&](const std::string& variable) {
    return std::ranges::any_of(
        answers.diagnostics, [question = type_question(variable)](const Diagnostic& said) {
          return said.severity == Severity::error && compiler::contains(said.source_line, question);
        });
  };
  // One name that is refused, such as a private member's, leaves all of them unanswered.
  do {
    options.name_expressions.resize(variables.size());
    std::ranges::transform(variables, options.name_expressions.begin(), type_question);
    answers = compiler.compile(source, options, Optimization::full, stop);
  } while (std::erase_if(variables, was_refused) > 0 && !variables.empty());

  TypeIds ids;
  for (const std::string& variable : variables) {
    const auto answer = answers.lowered_names.find(type_question(variable));
    if (answer != answers.lowered_names.end()) ids[variable] = answer->second;
  }
  return ids;
}

}  // namespace cuglow::detail
