#pragma once

// A snapshot of device code in, PTX out: from the cache, or from NVRTC with every shortcut that is safe.

#include <atomic>
#include <memory>
#include <mutex>

#include "precompiled.hpp"
#include "request.hpp"

namespace cuglow::compiler {

/// It learns from one edit for the next, so keep one for each file. Any thread.
class PlainCompiler {
 public:
  /// A compile that has looked in the cache.
  struct Opening {
    /// It is final if it is from the cache. It lists no inputs.
    Compilation result;
    std::shared_ptr<Request> request;
    /// Under which the cache keeps the questions that these files ask.
    ContentHash questions_key;
  };

  Opening open(std::shared_ptr<Request> request);
  /// Runs NVRTC until it has no more questions. A doubtful source is likely to be refused, so it takes no
  /// shortcuts: each of those repeats the compile when it fails.
  Compilation build(const Opening& opening, const std::stop_token& stop, bool is_doubtful = false);
  void warm_up(const Request& request, const std::stop_token& stop);

 private:
  using Questions = std::vector<std::string>;

  Questions likely_questions(const Opening& opening);
  void remember(const Opening& opening, const Compilation& result);
  [[nodiscard]] bool starts_minimal(const Request& request) const;
  /// Precompiles only if there is a `precompile_time` to add to.
  NvrtcOutput run(const Request& request, Milliseconds* precompile_time, const std::stop_token& stop);

  PrecompiledHeaders precompiled_;
  std::atomic<bool> in_use_ = false;
  std::atomic<bool> minimal_has_failed_ = false;
  std::mutex mutex_;
  Questions questions_;
};

}  // namespace cuglow::compiler
