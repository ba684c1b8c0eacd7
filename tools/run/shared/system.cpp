#include "run/shared/system.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <link.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <span>
#include <system_error>

namespace cuglow::run {
namespace {

int checked(int result, const std::string& what) {
  if (result < 0) throw std::system_error{errno, std::generic_category(), what};
  return result;
}

/// If a standard stream is closed, a new descriptor takes its number.
int above_standard_streams(int descriptor) {
  const int moved = checked(fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), "fcntl");
  close(descriptor);
  return moved;
}

std::string path_of(int descriptor) { return fmt::format("/proc/{}/fd/{}", getpid(), descriptor); }

bool write_whole(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
  return true;
}

std::string read_up_to(int descriptor, std::size_t size) {
  std::string bytes(size, '\0');
  std::size_t filled = 0;
  for (ssize_t got = 1; got > 0 && filled < size;) {
    got = pread(descriptor, &bytes[filled], size - filled, static_cast<off_t>(filled));
    filled += got > 0 ? static_cast<std::size_t>(got) : 0;
  }
  bytes.resize(filled);
  return bytes;
}

std::optional<std::string> read_and_close(int descriptor) {
  struct stat status {};
  const bool is_regular = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
  auto bytes = is_regular ? std::optional{read_up_to(descriptor, static_cast<std::size_t>(status.st_size))}
                          : std::nullopt;
  close(descriptor);
  return bytes;
}

sigset_t all_signals() {
  sigset_t all;
  sigfillset(&all);
  return all;
}

std::string followed_by_present_value(const std::string& value, const char* variable) {
  const char* const present = std::getenv(variable);
  return present && *present ? value + ':' + present : value;
}

/// LD_PRELOAD cannot hold a path with a space or a colon, so such a library goes by a descriptor's path.
std::string preloadable_path(const std::filesystem::path& library) {
  if (library.native().find_first_of(" :") == std::string::npos) return library;
  return path_of(above_standard_streams(checked(open(library.c_str(), O_RDONLY | O_CLOEXEC), library)));
}

/// Lets the default action of a blocked signal happen to this process.
void suffer(int number) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, number);
  std::signal(number, SIG_DFL);
  raise(number);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  pthread_sigmask(SIG_BLOCK, &only, nullptr);
}

/// The terminal signals the whole process group, so the child has those signals already. It signals a
/// hang-up to the session's leader alone.
bool is_for_child(const siginfo_t& signal, int child) {
  if (signal.si_code > 0) return signal.si_signo == SIGHUP && getsid(0) == getpid();
  return signal.si_pid != child && signal.si_pid != getpid();
}

}  // namespace

MemoryFile::MemoryFile()
    : descriptor_(above_standard_streams(checked(memfd_create("cuglow-run", MFD_CLOEXEC), "memfd_create"))) {}

MemoryFile::~MemoryFile() { close(descriptor_); }

std::string MemoryFile::path() const { return path_of(descriptor_); }

void MemoryFile::withhold() const { checked(flock(descriptor_, LOCK_EX), "flock"); }

void MemoryFile::publish(std::string_view bytes) const {
  checked(write_whole(descriptor_, bytes) ? 0 : -1, "writing to memory");
  checked(flock(descriptor_, LOCK_UN), "flock");
}

std::optional<std::string> read_published(const std::string& path) {
  const int descriptor = checked(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK), path);
  if (flock(descriptor, LOCK_SH | LOCK_NB) == 0) return read_and_close(descriptor);
  close(descriptor);
  return std::nullopt;
}

std::optional<std::string> read_bytes(const std::filesystem::path& file) {
  const int descriptor = open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  return descriptor < 0 ? std::nullopt : read_and_close(descriptor);
}

std::int64_t write_time(const std::filesystem::path& file) {
  std::error_code absent;
  return std::filesystem::last_write_time(file, absent).time_since_epoch().count();
}

bool append(const std::string& path, std::string_view text) {
  if (path.empty()) return write_whole(STDERR_FILENO, text);
  // It is opened each time, because a program may close descriptors that it does not know of.
  const int descriptor = open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
  if (descriptor < 0) return false;
  const bool is_written = write_whole(descriptor, text);
  close(descriptor);
  return is_written;
}

std::filesystem::path own_executable() { return std::filesystem::read_symlink("/proc/self/exe"); }

Child::Child(const std::vector<std::string>& words, const std::filesystem::path& library,
             std::map<std::string, std::string> environment) {
  environment["LD_PRELOAD"] = followed_by_present_value(preloadable_path(library), "LD_PRELOAD");
  // A program that was built with AddressSanitizer would refuse to start behind a preloaded library.
  environment["ASAN_OPTIONS"] = followed_by_present_value("verify_asan_link_order=0", "ASAN_OPTIONS");
  std::vector<char*> arguments(words.size() + 1);
  for (std::size_t index = 0; index < words.size(); ++index)
    arguments[index] = const_cast<char*>(words[index].c_str());

  std::array<int, 2> failures{};
  checked(pipe2(failures.data(), O_CLOEXEC), "pipe");
  const sigset_t all = all_signals();
  sigset_t inherited_mask;
  pthread_sigmask(SIG_SETMASK, &all, &inherited_mask);
  // If SIGCHLD were ignored, the system would discard the child's exit code.
  const auto inherited_action = std::signal(SIGCHLD, SIG_DFL);
  id_ = checked(fork(), "fork");
  if (id_ == 0) {
    // SIGKILL is the one way to end this process that cannot be passed on.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    std::signal(SIGCHLD, inherited_action);
    pthread_sigmask(SIG_SETMASK, &inherited_mask, nullptr);
    for (const auto& [name, value] : environment) setenv(name.c_str(), value.c_str(), 1);
    execvp(arguments.front(), arguments.data());
    const int error = errno;
    write_whole(failures[1], {reinterpret_cast<const char*>(&error), sizeof error});
    _exit(EXIT_FAILURE);
  }
  close(failures[1]);
  int error = 0;
  const bool has_failed = read(failures[0], &error, sizeof error) > 0;
  close(failures[0]);
  if (has_failed) throw std::system_error{error, std::generic_category(), "cannot run " + words.front()};

  // Whoever is at the other end of these must see them close when the child closes them.
  const int nothing = checked(open("/dev/null", O_RDWR | O_CLOEXEC), "/dev/null");
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO}) dup2(nothing, stream);
}

void Child::wait() {
  const sigset_t all = all_signals();
  while (true) {
    siginfo_t signal{};
    if (sigwaitinfo(&all, &signal) < 0) continue;
    if (is_for_child(signal, id_)) kill(id_, signal.si_signo);
    if (checked(waitpid(id_, &status_, WNOHANG | WUNTRACED), "waitpid") == 0) continue;
    if (!WIFSTOPPED(status_)) return;
    // A shell learns that its job has stopped from this process. SIGSTOP was meant for the child alone.
    if (WSTOPSIG(status_) != SIGSTOP) suffer(WSTOPSIG(status_));
  }
}

void Child::end_likewise() const {
  if (WIFSIGNALED(status_)) {
    // A core dump of this process would overwrite the child's.
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    prctl(PR_SET_DUMPABLE, 0);
    suffer(WTERMSIG(status_));
  }
  _exit(WIFEXITED(status_) ? WEXITSTATUS(status_) : 128 + WTERMSIG(status_));
}

void with_signals_blocked(const std::function<void()>& start) {
  struct Mask {
    sigset_t previous{};
    ~Mask() { pthread_sigmask(SIG_SETMASK, &previous, nullptr); }
  } mask;
  const sigset_t all = all_signals();
  pthread_sigmask(SIG_SETMASK, &all, &mask.previous);
  start();
}

void after_fork(void (*action)()) { pthread_atfork(nullptr, nullptr, action); }

void for_each_constant_segment(const std::function<void(std::string_view)>& visit) {
  // Larger libraries are NVIDIA's or a framework's, and reading them would take seconds.
  constexpr std::size_t most_bytes = std::size_t{32} << 20U;
  const auto visit_object = [&](const dl_phdr_info& object) {
    const bool is_program = *object.dlpi_name == '\0';
    for (const ElfW(Phdr) & segment : std::span{object.dlpi_phdr, object.dlpi_phnum}) {
      const bool is_constant = segment.p_type == PT_LOAD && (segment.p_flags & (PF_R | PF_W)) == PF_R;
      if (is_constant && (is_program || segment.p_filesz <= most_bytes))
        visit({reinterpret_cast<const char*>(object.dlpi_addr + segment.p_vaddr), segment.p_filesz});
    }
  };
  using Visitor = decltype(visit_object);
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t, void* visitor) {
        (*static_cast<Visitor*>(visitor))(*object);
        return 0;
      },
      const_cast<void*>(static_cast<const void*>(&visit_object)));
}

}  // namespace cuglow::run
