#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>
#include <vector>

#include "support/files.hpp"

namespace cuglow::test {

struct Command {
  /// The program, then its arguments. No shell reads them.
  std::vector<std::string> words{};
  /// NAME=VALUE, over the test's own environment.
  std::vector<std::string> environment{};
  std::string input{};
};

struct Finished {
  /// 128 + N when signal N ended it.
  int exit_code = 0;
  std::string out;
  std::string err;
};

/// A running child, killed at the end of the scope.
class Process {
 public:
  explicit Process(const Command& command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  /// Waits, a minute at most, until either output holds `text` `times` times.
  [[nodiscard]] bool prints(std::string_view text, int times = 1) const;
  [[nodiscard]] pid_t id() const { return id_; }
  void signal(int number) const;
  Finished wait();

 private:
  Folder streams_;
  pid_t id_ = 0;
};

inline Finished run(const Command& command) { return Process{command}.wait(); }

}  // namespace cuglow::test
