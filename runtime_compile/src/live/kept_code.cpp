#include "live/kept_code.hpp"

#include <list>
#include <mutex>

#include "live/relaxed_capture.hpp"

namespace cuglow::detail {
namespace {

struct KeptCodeList {
  std::mutex mutex;
  std::list<KeptCode> entries;
};

/// It is never destroyed, because the driver may be gone by the time that static objects are.
KeptCodeList& kept_code_list() {
  static auto* const list = new KeptCodeList;
  return *list;
}

}  // namespace

void keep_loaded(KeptCode code) {
  KeptCodeList& kept = kept_code_list();
  const std::scoped_lock lock{kept.mutex};
  kept.entries.push_back(std::move(code));
}

void unload_released_code() {
  KeptCodeList& kept = kept_code_list();
  std::list<KeptCode> released;
  {
    const std::scoped_lock lock{kept.mutex};
    for (auto next = kept.entries.begin(); next != kept.entries.end();) {
      const auto entry = next++;
      if (entry->keepers.expired()) released.splice(released.end(), kept.entries, entry);
    }
  }
  if (released.empty()) return;
  const RelaxedCapture relaxed;
  released.clear();
}

}  // namespace cuglow::detail
