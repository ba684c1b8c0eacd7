#pragma once

// NVRTC uses a precompiled header without checking that the files in it are unchanged. So each is made for
// one exact prelude, is found by the hash of all that it holds, and lives in a file with no name.

#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "nvrtc_call.hpp"
#include "prelude.hpp"
#include "request.hpp"

namespace cuglow::compiler {

/// One program's precompiled headers. Any thread.
class PrecompiledHeaders {
 public:
  /// Learns which headers are being edited, and so are best left out.
  void observe(const Snapshot& snapshot);

  /// Makes the header that `call` can use, unless it is there. For a draft it also gives NVRTC a head start.
  void prepare(const Request& request, const NvrtcCall& call, const std::stop_token& stop = {});

  /// As run_nvrtc, only sooner. Empty when neither a precompiled header nor a head start can serve.
  std::optional<NvrtcOutput> run(const Request& request, const NvrtcCall& call, Milliseconds& making_time,
                                 const std::stop_token& stop);

 private:
  struct Header;

  /// Finds the header for `call`, or starts making it. Null when there can be none.
  std::shared_ptr<Header> obtain(const Request& request, const NvrtcCall& call, Prelude& prelude);

  std::mutex mutex_;
  std::map<std::string, ContentHash> last_seen_;
  std::set<std::string> edited_;
  std::list<std::shared_ptr<Header>> newest_first_;
  std::set<ContentHash> refused_;
  HeadStart head_start_;
};

}  // namespace cuglow::compiler
