#include "live/builder.hpp"

#include <cuglow/error.hpp>

#include <utility>

#include "live/optional_instances.hpp"
#include "live/relaxed_capture.hpp"

namespace cuglow::detail {
namespace {

using namespace std::chrono_literals;

// Two, so that a new save does not wait for an overtaken build to notice that it was cancelled.
constexpr int worker_count = 2;
// Unloading holds up launches, so it keeps clear of a new build's first frames.
constexpr auto unload_delay = 200ms;
// Leaves the processor to a host that is still starting, and spares one that exits at once.
constexpr auto warm_up_delay = 1s;

bool still_in_use(const Build& build) {
  try {
    return build.is_kept() || !build.unused.done();
  } catch (const Error& error) {
    postpone_kernel_fault(error);
    return false;  // The context is lost, and its work with it.
  }
}

}  // namespace

Builder::Builder(const ContextRef& context, Recipe recipe, const LiveOptions& options)
    : pipeline_(context, options),
      on_news_(options.on_news),
      expects_edits_(options.watch.has_value()),
      recipe_(std::move(recipe)) {
  for (int worker = 0; worker < worker_count; ++worker) {
    threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
  }
  if (options.watch) {
    threads_.emplace_back([this, how = *options.watch](const std::stop_token& stop) { watch(stop, how); });
  }
  request();
}

Builder::~Builder() {
  for (std::jthread& thread : threads_) thread.request_stop();
  {
    const std::scoped_lock lock{mutex_};
    cancel_.request_stop();
    inputs_replaced_.request_stop();
  }
  threads_.clear();
}

void Builder::amend(const std::function<void(Recipe&)>& change) {
  const std::scoped_lock lock{mutex_};
  change(recipe_);
}

void Builder::set_running(std::shared_ptr<const MixedVersion> version) {
  const std::scoped_lock lock{mutex_};
  running_.swap(version);
}

void Builder::request() {
  const std::scoped_lock lock{mutex_};
  request_locked();
}

void Builder::request_locked() {
  std::exchange(cancel_, {}).request_stop();
  ++requested_;
  requested_at_ = Clock::now();
  changed_.notify_all();
}

std::optional<Result> Builder::take() {
  if (!has_news_) return std::nullopt;
  const std::scoped_lock lock{mutex_};
  std::optional<Result> result = std::exchange(built_ ? built_ : failed_, std::nullopt);
  has_news_ = failed_.has_value();
  return result;
}

void Builder::wait_for_result() {
  std::unique_lock lock{mutex_};
  changed_.wait(lock, [this] { return answered_ == requested_; });
}

void Builder::wait_until_done() {
  std::unique_lock lock{mutex_};
  changed_.wait(lock, [this] { return done_ == requested_; });
}

bool Builder::is_idle() {
  const std::scoped_lock lock{mutex_};
  return done_ == requested_ && !has_news_;
}

void Builder::retire(std::unique_ptr<Build> build) {
  const std::scoped_lock lock{mutex_};
  retire_locked(std::move(build));
}

void Builder::retire_locked(std::unique_ptr<Build> build) {
  if (!build) return;
  retired_.push_back({std::move(build), Clock::now() + unload_delay});
  changed_.notify_all();
}

void Builder::work(const std::stop_token& stop) {
  const RelaxedCapture relaxed;
  std::unique_lock lock{mutex_};
  const auto has_job = [this] { return started_ < requested_; };
  while (!stop.stop_requested()) {
    if (has_job()) {
      run_newest_job(lock);
    } else if (retired_.empty()) {
      changed_.wait(lock, stop, [&] { return has_job() || !retired_.empty(); });
    } else if (const auto due = retired_.front().due; Clock::now() < due) {
      changed_.wait_until(lock, stop, due, has_job);
    } else {
      unload_oldest(lock);
    }
  }
}

void Builder::run_newest_job(std::unique_lock<std::mutex>& lock) {
  Job job{started_ = requested_, recipe_, requested_at_, cancel_.get_token(), running_};
  lock.unlock();
  build(job);
  lock.lock();
  if (job.edit == requested_) done_ = job.edit;
  changed_.notify_all();

  const auto overtaken = [&] { return job.edit != requested_; };
  if (!expects_edits_ || changed_.wait_for(lock, job.stop, warm_up_delay, overtaken)) return;
  lock.unlock();
  if (!job.stop.stop_requested()) pipeline_.warm_up(job);
  lock.lock();
}

void Builder::build(Job& job) {
  std::vector<std::string>& expressions = job.recipe.options.name_expressions;
  std::vector<std::string> optional = add_optional_instances(expressions, job.recipe.optional_instances);
  std::vector<std::string> unresolved;
  const auto finished = [&](Result result) {
    if (!result.build) unresolved = unresolved_instances(optional, result.report.diagnostics);
    if (unresolved.empty()) publish(job.edit, std::move(result));
  };
  do {
    for (const std::string& name : std::exchange(unresolved, {})) {
      std::erase(expressions, name);
      std::erase(optional, name);
    }
    pipeline_.run(
        job,
        {.inputs_known = [&](std::vector<InputFile> inputs) { watch_instead(job.edit, std::move(inputs)); },
         .finished = finished});
  } while (!unresolved.empty());
}

void Builder::unload_oldest(std::unique_lock<std::mutex>& lock) {
  std::unique_ptr<Build> build = std::move(retired_.front().build);
  retired_.pop_front();
  lock.unlock();
  if (!still_in_use(*build)) build.reset();
  lock.lock();
  retire_locked(std::move(build));
}

void Builder::publish(Edit edit, Result result) {
  {
    const std::scoped_lock lock{mutex_};
    if (edit != requested_) return retire_locked(std::move(result.build));
    if (result.build) {
      if (built_) retire_locked(std::move(built_->build));
      built_ = std::move(result);
      failed_.reset();
    } else {
      failed_ = std::move(result);
    }
    answered_ = edit;
    has_news_ = true;
  }
  changed_.notify_all();
  if (on_news_) on_news_();
}

void Builder::watch(const std::stop_token& stop, const WatchOptions& options) {
  FileWatcher watcher{options};
  std::unique_lock lock{mutex_};
  while (!stop.stop_requested()) {
    std::vector<InputFile> inputs = inputs_;
    const std::stop_token replaced = (inputs_replaced_ = {}).get_token();
    lock.unlock();
    const bool changed = watcher.wait_for_change(inputs, replaced);
    // Until the new build says what it read, the same files are watched for a save that overtakes it.
    if (changed) {
      for (InputFile& input : inputs) input = InputFile::read(input.path);
    }
    lock.lock();
    if (!changed || replaced.stop_requested()) continue;
    inputs_ = std::move(inputs);
    request_locked();
  }
}

void Builder::watch_instead(Edit edit, std::vector<InputFile> inputs) {
  const std::scoped_lock lock{mutex_};
  if (edit != requested_ || inputs == inputs_) return;
  inputs_ = std::move(inputs);
  inputs_replaced_.request_stop();
}

}  // namespace cuglow::detail
