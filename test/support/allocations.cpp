#include "support/allocations.hpp"

#include "common/allocation_count.hpp"
#include "support/host.hpp"

namespace cuglow::test {

std::size_t allocations_in(const std::function<void()>& action) {
  if (on_real_driver()) return tools::count_allocations(action);
  REQUIRE(on_fake_driver());
  static fake::Control& fake = fake_driver();
  return tools::count_allocations(action, [] { return fake.is_calling_thread_inside(); });
}

}  // namespace cuglow::test
