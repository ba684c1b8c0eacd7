#include "live/draft_policy.hpp"

#include "support/catch.hpp"

using namespace cuglow;
using Plan = detail::DraftPolicy::Plan;

namespace {

/// Milliseconds.
struct BuildCost {
  double compile;
  double assemble;
};

struct PolicyFixture {
  PolicyFixture() { policy.compiled(Optimization::draft, Milliseconds{5000}); }

  void learn(BuildCost draft, BuildCost full) {
    for (const auto& [optimization, cost] :
         {std::pair{Optimization::draft, draft}, {Optimization::full, full}}) {
      policy.compiled(optimization, Milliseconds{cost.compile});
      policy.assembled(optimization, Milliseconds{cost.assemble});
    }
  }

  detail::DraftPolicy policy;
};

}  // namespace

TEST_CASE_METHOD(PolicyFixture, "drafts go on until both kinds of build have been timed warm") {
  policy.assembled(Optimization::draft, Milliseconds{500});
  policy.compiled(Optimization::full, Milliseconds{20});
  policy.assembled(Optimization::full, Milliseconds{20});
  CHECK(policy.plan() == Plan::whole_draft);
}

TEST_CASE_METHOD(PolicyFixture, "only the steps that a draft shortens are done twice") {
  learn({30, 70}, {330, 300});
  CHECK(policy.plan() == Plan::whole_draft);
  for (int edit = 0; edit < 3; ++edit) learn({95, 15}, {100, 28});
  CHECK(policy.plan() == Plan::draft_assembly);
  learn({95, 15}, {100, 18});
  CHECK(policy.plan() == Plan::no_draft);
  learn({30, 15}, {330, 300});
  CHECK(policy.plan() == Plan::whole_draft);
}

TEST_CASE_METHOD(PolicyFixture, "a draft's compile is dropped if the draft then only waits for its types") {
  learn({64, 11}, {73, 28});
  CHECK(policy.plan() == Plan::whole_draft);
  policy.draft_waited_for_types(Milliseconds{7});
  CHECK(policy.plan() == Plan::draft_assembly);
}

TEST_CASE_METHOD(PolicyFixture, "drafts outlast a busy moment, but not three slow drafts") {
  learn({18, 15}, {23, 33});
  for (int edit = 0; edit < 2; ++edit) {
    learn({34, 42}, {23, 33});
    CHECK(policy.plan() == Plan::whole_draft);
  }
  learn({34, 42}, {23, 33});
  CHECK(policy.plan() == Plan::no_draft);
}

TEST_CASE_METHOD(PolicyFixture, "a gain that is lost in a long compile earns no draft") {
  learn({995, 15}, {1000, 45});
  CHECK(policy.plan() == Plan::no_draft);
}

TEST_CASE_METHOD(PolicyFixture, "a draft that holds up its successor is dropped, and later tried again") {
  learn({30, 70}, {330, 300});
  policy.draft_held_up_loading(Milliseconds{600});
  int edits_without = 0;
  while (edits_without < 100 && policy.plan() == Plan::no_draft) ++edits_without;
  CHECK(edits_without > 3);
  CHECK(edits_without < 30);

  learn({30, 70}, {330, 300});
  policy.draft_held_up_loading(Milliseconds{600});
  CHECK(policy.plan() == Plan::no_draft);
}
