// An editor that saves thirty times a second.
#include <future>
#include <thread>

#include "session.hpp"

namespace cuglow::bench {
namespace {

using namespace std::chrono_literals;

constexpr int saves = 120;
constexpr auto time_between_saves = 33'333us;

/// Milliseconds.
struct Following {
  /// From a save to the first finished frame with that version or a later one.
  double median_lag;
  double longest_lag;
  int versions_never_shown;
};

Following follow(const Canvas& canvas, Session& session, const std::function<Edit()>& next_edit) {
  std::vector<Edit> edits;
  while (edits.size() < saves) edits.push_back(next_edit());
  const auto start = Clock::now();
  std::vector<Clock::time_point> saved(saves);
  std::future<void> editor = std::async(std::launch::async, [&] {
    for (std::size_t index = 0; index < saves; ++index) {
      std::this_thread::sleep_until(start + index * time_between_saves);
      saved[index] = Clock::now();
      session.write(edits[index]);
    }
  });

  std::vector<Clock::time_point> shown;
  int versions_shown = 0;
  while (shown.size() < saves) {
    verify(since(start) < 60'000, "the last save was lost");
    if (!session.frame()) continue;
    const auto version = std::ranges::find(edits, canvas.alpha(), &Edit::alpha);
    verify(version != edits.end(), "a frame of a version that was not saved");
    const auto count = static_cast<std::size_t>(version - edits.begin()) + 1;
    verify(count >= shown.size(), "an older version came back");
    versions_shown += count > shown.size() ? 1 : 0;
    shown.resize(count, Clock::now());
  }
  editor.get();
  session.settle();
  canvas.check(edits.back());

  std::vector<double> lags;
  for (std::size_t index = 0; index < saves; ++index)
    lags.push_back(Milliseconds{shown[index] - saved[index]}.count());
  return {median(lags), std::ranges::max(lags), saves - versions_shown};
}

}  // namespace

void busy_editor(Bench& bench) {
  const Canvas canvas{bench, 1280, 720};
  Session session{bench, canvas, Subject{"raymarcher.cu"}, {}};
  const Following drag = follow(canvas, session, [&] { return session.number_edit(); });
  const Following typing = follow(canvas, session, [&] { return session.expression_edit(); });
  bench.add({"120 saves of raymarcher.cu at 30 a second: until a finished frame has the save, or a later one",
             "ms",
             {{"a dragged number: the median", drag.median_lag},
              {"a dragged number: the longest", drag.longest_lag},
              {"expressions: the median", typing.median_lag},
              {"expressions: the longest", typing.longest_lag}}});
  bench.add({"The same saves: versions that no frame showed",
             "saves",
             {{"a dragged number", static_cast<double>(drag.versions_never_shown)},
              {"expressions", static_cast<double>(typing.versions_never_shown)}}});
}

}  // namespace cuglow::bench
