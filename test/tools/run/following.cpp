#include "tools/run/following.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>
#include <cuglow/assembler.hpp>
#include <cuglow/device.hpp>

#include <csignal>
#include <utility>

#include "support/live.hpp"

namespace cuglow::test {
namespace {

/// Open for both reading and writing, so that neither side waits for the other to open it.
int open_pipe(const std::filesystem::path& path) {
  REQUIRE(mkfifo(path.c_str(), 0600) == 0);
  return open(path.c_str(), O_RDWR | O_CLOEXEC);
}

}  // namespace

Command run_command(const Words& options, const Words& program) {
  Command command{{test::program("cuglow"), "run"}};
  command.words.insert(command.words.end(), options.begin(), options.end());
  command.words.emplace_back("--");
  command.words.insert(command.words.end(), program.begin(), program.end());
  return command;
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  REQUIRE(text.find(from) != std::string::npos);
  return text.replace(text.find(from), from.size(), to);
}

int occurrences(std::string_view text, std::string_view part) {
  int count = 0;
  for (auto at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

std::filesystem::path find_nvcc() {
  // The tests may have been copied to another machine.
  for (const char* path : {REFERENCE_NVCC, "/usr/local/cuda/bin/nvcc"}) {
    if (std::filesystem::exists(path)) return path;
  }
  return {};
}

std::string device_arch() { return fmt::format("sm_{}", Device::at(0).compute_capability()); }

Following::Following(const std::string& sample)
    : original(read_file(data("run") / sample)),
      source(folder.write(sample, original)),
      requests_(open_pipe(folder / "requests")),
      answers_(open_pipe(folder / "answers")) {}

Following::~Following() {
  close(requests_);
  close(answers_);
}

void Following::build(const std::filesystem::path& file) {
  CompileOptions options{.arch = device_arch(), .defines = {{"VERSION", "0"}}};
  if (read_file(file).find("typed") != std::string::npos) options.name_expressions = {"typed<float, 100>"};
  const Compilation compiled = Compiler{}.compile(Source::file(file), options);
  REQUIRE(compiled);
  const std::vector<std::byte> cubin = assemble(compiled.ptx, {}).cubin;
  cubins.push_back(folder.write(fmt::format("{}.cubin", cubins.size()),
                                {reinterpret_cast<const char*>(cubin.data()), cubin.size()}));
}

void Following::start(const Words& options) {
  if (cubins.empty()) build(source);
  start(options, program("run-subject"));
}

void Following::follow(Words options) {
  options.insert(options.end(), {"--source", source});
  start(options);
}

void Following::start(const Words& options, const std::filesystem::path& executable) {
  Words words{executable, folder / "requests", folder / "answers"};
  words.insert(words.end(), cubins.begin(), cubins.end());
  process_.emplace(run_command(options, words));
}

void Following::send(const std::string& request) const {
  const std::string line = request + '\n';
  REQUIRE(write(requests_, line.data(), line.size()) == std::ssize(line));
}

int Following::ask(const std::string& request) {
  send(request);
  std::string answer;
  pollfd readable{answers_, POLLIN, 0};
  constexpr int minute = 60'000;
  for (char letter = 0; letter != '\n'; answer += letter) {
    if (poll(&readable, 1, minute) == 1 && read(answers_, &letter, 1) == 1) continue;
    process_->signal(SIGKILL);
    FAIL("no answer to '" << request << "':\n" << process_->wait().err);
  }
  if (answer.starts_with("cuda")) FAIL("'" << request << "' gave " << answer << finish().err);
  return std::stoi(answer);
}

bool Following::comes_to(const std::string& request, int answer) {
  if (eventually([&] { return ask(request) == answer; })) return true;
  UNSCOPED_INFO(finish().err);
  return false;
}

bool Following::says(std::string_view text) {
  if (process_->prints(text)) return true;
  UNSCOPED_INFO(finish().err);
  return false;
}

Finished Following::finish() {
  close(std::exchange(requests_, -1));
  return process_->wait();
}

std::string Following::version(int number) const {
  return replaced(original, "#define VERSION 1", fmt::format("#define VERSION {}", number));
}

}  // namespace cuglow::test
