#include "guard/batches.hpp"

#include <algorithm>

#include "guard/memory_tests.hpp"
#include "guard/windows.hpp"

namespace cuglow::ptx::guarding {
namespace {

bool looks_up(const MemoryTest& test) { return test.check.kind == Site::Kind::any_memory; }

/// Indices into one argument are tested together.
Code test_all(const Writer& writer, std::span<const MemoryTest> tests) {
  struct Indices {
    bool is_signed = false;
    std::vector<std::string_view> registers;
  };
  std::map<std::size_t, Indices> by_window;
  Code code;
  code("mov.pred %cg_bad, 0;");
  for (const MemoryTest& test : tests) {
    if (const std::optional<Index>& index = test.check.index; index && test.window && !looks_up(test)) {
      by_window[*test.window].is_signed = index->is_signed;
      by_window[*test.window].registers.push_back(writer.body.names[index->name].text);
    } else {
      code += test.test();
    }
  }
  for (const auto& [window, indices] : by_window)
    code += test_indices(writer, window, indices.is_signed, indices.registers);
  return code;
}

/// Works out again which test failed, so that the usual path keeps nothing for it.
Code after_failure(std::span<const MemoryTest> tests) {
  const bool resumes = std::ranges::any_of(tests, looks_up);
  Code code;
  for (const MemoryTest& test : tests) {
    const bool has_failed = resumes ? tests.size() == 1 : &test == &tests.back();
    if (!has_failed) code("{{ mov.pred %cg_bad, 0; {}@!%cg_bad bra $cg_next;", test.test().text);
    code += test.verdict();
    if (!has_failed) code("$cg_next: }}");
  }
  return code;
}

}  // namespace

void write_batch(Writer& writer, const Batch& batch) {
  const Body& body = writer.body;
  std::vector<MemoryTest> tests;
  for (const Check& check : batch.checks) tests.emplace_back(writer, check);
  const std::string& only_if = batch.checks.front().access().only_if;
  const Operand* const predicate = body[batch.position].predicate();
  const bool resumes = std::ranges::any_of(tests, looks_up);
  if (writer.module.settings.compact && tests.size() == 1 && resumes && !predicate && only_if.empty())
    return writer.insert_before(batch.position, tests.front().verdict());

  Code code;
  for (const std::uint32_t statement : batch.copied) code("{}", body[statement].text());
  for (const std::uint32_t statement : batch.moved) {
    code("{}", body[statement].text());
    writer.rewriter.replace(body[statement].text(), "");
  }
  code += test_all(writer, tests);
  if (!only_if.empty()) code("{} and.pred %cg_bad, %cg_bad, %cg_active;", only_if);
  if (const std::optional<Condition>& condition = batch.condition) {
    code("{}.pred %cg_active, {}; and.pred %cg_bad, %cg_bad, %cg_active;", condition->outcome ? "mov" : "not",
         body[condition->statement].operands().front().text());
  }
  writer.check_before(batch.position, predicate, code, after_failure(tests),
                      resumes ? Writer::Afterwards::resume : Writer::Afterwards::stopped);
}

}  // namespace cuglow::ptx::guarding
