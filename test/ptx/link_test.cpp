#include <cuglow/ptx/link.hpp>

#include "support/catch.hpp"

using namespace cuglow::ptx;

namespace {

LinkedModule link_texts(const std::vector<std::string>& texts) {
  std::vector<Module> modules;
  modules.reserve(texts.size());
  for (const std::string& text : texts)
    modules.push_back(parse(".version 8.0\n.target sm_75\n.address_size 64\n" + text));
  return link(modules);
}

}  // namespace

TEST_CASE("linking resolves, separates, orders and prunes") {
  const LinkedModule linked = link_texts({R"(
.extern .func helper();
.extern .global .u32 shared_value;
.global .u32 own;
.visible .global .u64 pointer = generic(shared_value);
.visible .entry k() { .loc 1 2 3
call helper; st.global.u32 [own], 1; }
.file 1 "first.cu")",
                                          R"(
.visible .global .u32 shared_value = 7;
.global .u32 own;
.visible .func unused() { ret; }
.visible .func helper() { .loc 1 5 6
st.global.u32 [own], 2; }
.file 1 "second.cu")"});
  CHECK(linked.text == R"(.version 8.0
.target sm_75
.address_size 64

.visible .func helper();
.global .u32 own;
.visible .global .u32 shared_value = 7;
.visible .global .u64 pointer = generic(shared_value);
.global .u32 own$linked1;

.visible .entry k() { .loc 1 2 3
call helper; st.global.u32 [own], 1; }

.visible .func helper() { .loc 3 5 6
st.global.u32 [own$linked1], 2; }
.file 1 "first.cu"
.file 3 "second.cu"
)");
  CHECK(linked.renamed.at(1).at("own") == "own$linked1");
}

TEST_CASE("a strong definition beats a weak one, and dynamic shared memory takes the widest alignment") {
  const std::string text = link_texts({".weak .global .u32 v = 1;\n.extern .shared .align 4 .b8 s[];\n"
                                       ".entry k() { st.shared.u8 [s], 0; }",
                                       ".visible .global .u32 v = 2;\n.extern .shared .align 16 .b8 s[];"})
                               .text;
  const Module module = parse(text);
  CHECK(module.variables.size() == 2);
  CHECK(module.find_variable("v")->initialiser == "2");
  CHECK(module.find_variable("s")->alignment == 16);
}

TEST_CASE("each problem of a link names its symbol and its modules") {
  const LinkedModule linked = link_texts({".visible .global .u32 twice;\n.extern .global .u64 narrow;",
                                          ".visible .global .u32 twice;\n.visible .global .u32 narrow;\n"
                                          ".extern .func absent();\n.entry k() { call absent; }"});
  std::vector<std::tuple<LinkProblem::Kind, std::string, std::size_t, std::size_t>> problems;
  for (const LinkProblem& one : linked.problems)
    problems.emplace_back(one.kind, one.symbol, one.module, one.other_module);
  CHECK(problems == decltype(problems){{LinkProblem::Kind::duplicate, "twice", 1, 0},
                                       {LinkProblem::Kind::mismatch, "narrow", 0, 1},
                                       {LinkProblem::Kind::missing, "absent", 1, 1}});
  CHECK(linked.text.empty());
}
