#include "viewer/system.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <system_error>
#include <vector>

namespace cuglow::viewer {
namespace {

std::atomic<bool> was_interrupted{false};

}  // namespace

void tell(std::string_view line) { fmt::print(stderr, "{}\n", line); }

bool errors_go_to_terminal() { return isatty(STDERR_FILENO) != 0; }

void catch_interrupts() {
  struct sigaction action {};
  action.sa_handler = [](int) { was_interrupted = true; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  for (const int number : {SIGINT, SIGTERM}) sigaction(number, &action, nullptr);
  // nohup ignores this one, and means it.
  struct sigaction hang_up {};
  sigaction(SIGHUP, nullptr, &hang_up);
  if (hang_up.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
}

bool interrupted() { return was_interrupted; }

bool output_goes_to_terminal() { return isatty(STDOUT_FILENO) != 0; }

ExclusiveOutput::ExclusiveOutput() : descriptor_(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)) {
  if (descriptor_ < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
    throw std::system_error{errno, std::generic_category(), "cannot write to standard output"};
  std::signal(SIGPIPE, SIG_IGN);
}

ExclusiveOutput::~ExclusiveOutput() { close(descriptor_); }

bool ExclusiveOutput::write(std::span<const std::byte> bytes) const {
  constexpr int patience_ms = 100;
  while (!bytes.empty()) {
    // A write that has written nothing yet starts again after a signal, so the waiting is done here.
    if (pollfd output{descriptor_, POLLOUT, 0}; poll(&output, 1, patience_ms) <= 0) {
      if (interrupted()) break;
      continue;
    }
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes = bytes.subspan(static_cast<std::size_t>(written));
    } else if (errno == EPIPE || errno == ECONNRESET) {
      return false;
    } else if (errno != EAGAIN && errno != EINTR) {
      throw std::system_error{errno, std::generic_category(), "cannot write to standard output"};
    }
  }
  return true;
}

std::filesystem::path program_file() { return std::filesystem::read_symlink("/proc/self/exe"); }

void set_variable(const char* name, const char* value) { setenv(name, value, 1); }

void restart_program() {
  std::vector<std::string> words;
  std::ifstream command_line{"/proc/self/cmdline"};
  for (std::string word; std::getline(command_line, word, '\0');) words.push_back(word);
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  execv(program_file().c_str(), arguments.data());
  throw std::system_error{errno, std::generic_category(), "cannot start again"};
}

std::filesystem::path make_temporary_folder(const std::filesystem::path& parent) {
  std::string name = parent / ".cuglow-XXXXXX";
  if (!mkdtemp(name.data())) {
    throw std::system_error{errno, std::generic_category(), "cannot write in " + parent.string()};
  }
  return name;
}

void flush_to_disk(const std::filesystem::path& file) {
  const int descriptor = open(file.c_str(), O_RDONLY | O_CLOEXEC);
  const int failure = descriptor < 0 || fsync(descriptor) != 0 ? errno : 0;
  if (descriptor >= 0) close(descriptor);
  if (failure != 0)
    throw std::system_error{failure, std::generic_category(), "cannot write " + file.string()};
}

}  // namespace cuglow::viewer
