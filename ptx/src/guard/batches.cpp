#include "guard/batches.hpp"

#include <algorithm>

#include "guard/memory_tests.hpp"

namespace cuglow::ptx::guarding {
namespace {

// A branch that may come back costs about as much as the comparisons that this many rough tests save.
constexpr std::ptrdiff_t fewest_rough_tests = 4;

bool looks_up(const MemoryTest& test) { return test.check.kind == Site::Kind::any_memory; }

/// Works out again which test failed, so that the usual path keeps nothing for it.
Code after_failure(std::span<const MemoryTest> tests, bool resumes) {
  Code code;
  for (const MemoryTest& test : tests) {
    const bool has_failed = resumes ? tests.size() == 1 : &test == &tests.back();
    if (!has_failed)
      code("{{ mov.pred %cg_bad, 0; {}@!%cg_bad bra $cg_next;",
           (looks_up(test) ? test.rough_test() : test.test()).text);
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
  const bool resumes = std::ranges::any_of(tests, looks_up) ||
                       std::ranges::count_if(tests, &MemoryTest::has_rough_test) >= fewest_rough_tests;
  if (writer.module.settings.compact && tests.size() == 1 && resumes && !predicate && only_if.empty())
    return writer.insert_before(batch.position, tests.front().verdict());

  Code code;
  for (const std::uint32_t statement : batch.copied) code("{}", body[statement].text());
  for (const std::uint32_t statement : batch.moved) {
    code("{}", body[statement].text());
    writer.rewriter.replace(body[statement].text(), "");
  }
  code("mov.pred %cg_bad, 0;");
  for (const MemoryTest& test : tests) code += resumes ? test.rough_test() : test.test();
  if (!only_if.empty()) code("{} and.pred %cg_bad, %cg_bad, %cg_active;", only_if);
  if (const std::optional<Condition>& condition = batch.condition) {
    code("{}.pred %cg_active, {}; and.pred %cg_bad, %cg_bad, %cg_active;", condition->outcome ? "mov" : "not",
         body[condition->statement].operands().front().text());
  }
  writer.check_before(batch.position, predicate, code, after_failure(tests, resumes),
                      resumes ? Writer::Afterwards::resume : Writer::Afterwards::stopped);
}

}  // namespace cuglow::ptx::guarding
