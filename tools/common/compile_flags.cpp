#include "common/compile_flags.hpp"

#include <CLI/CLI.hpp>

#include <optional>

#include "common/compile_commands.hpp"

namespace cuglow::tools {
namespace {

FileFlags with_typed_flags(FileFlags file, const CompileFlags& typed) {
  file.include_dirs.insert(file.include_dirs.begin(), typed.include_dirs.begin(), typed.include_dirs.end());
  for (const std::string& definition : typed.defines) define_macro(file, definition);
  if (!typed.standard.empty()) file.standard = typed.standard;
  for (const std::string& option : typed.compiler_options) {
    // NVRTC refuses an option that is given twice.
    const std::size_t equals = option.find('=');
    const std::string name = option.substr(0, equals == std::string::npos ? equals : equals + 1);
    if (takes_one_value(name)) {
      std::erase_if(file.extra_options, [&](const std::string& other) { return other.starts_with(name); });
    }
    file.extra_options.push_back(option);
  }
  return file;
}

}  // namespace

void declare_compile_flags(CLI::App& command, CompileFlags& flags, const std::string& group) {
  // A list takes one value each time its option is given, so that it does not swallow the file's name.
  const auto add_list = [&](const char* name, std::vector<std::string>& values, const char* type,
                            const char* help) {
    command.add_option(name, values, help)->allow_extra_args(false)->type_name(type)->group(group);
  };
  add_list("-I", flags.include_dirs, "DIR", "Look for headers, and the sources that PTX names, here too");
  add_list("-D", flags.defines, "NAME[=VALUE]", "Define a macro");
  command.add_option("--std", flags.standard, "The C++ standard (default: c++17)")
      ->type_name("STD")
      ->group(group);
  add_list("-X,--nvrtc", flags.compiler_options, "OPTION",
           "Pass an option to NVRTC, as in -X--use_fast_math");
  add_list("--instantiate", flags.instantiations, "KERNEL",
           "Compile a template kernel, such as 'blur<float, 3>'");
  add_list("--link", flags.link, "FILE", "Link another .cu or .ptx file, as nvcc -rdc=true does");
  command
      .add_option("--compile-commands", flags.compile_commands,
                  "Take each file's flags from this compile_commands.json, or from the one in this folder")
      ->type_name("PATH")
      ->group(group);
}

CompileOptions options_for(const CompileFlags& flags, const std::filesystem::path& file) {
  return std::move(options_for_each(flags, {&file, 1}).front());
}

std::vector<CompileOptions> options_for_each(const CompileFlags& flags,
                                             std::span<const std::filesystem::path> files) {
  std::optional<CompileCommands> commands;
  if (!flags.compile_commands.empty()) commands.emplace(flags.compile_commands);
  const auto flags_of = [&](const std::filesystem::path& path) {
    const bool is_listed = commands && path.extension() != ".ptx";
    return with_typed_flags(is_listed ? commands->flags_of(path) : FileFlags{}, flags);
  };

  std::vector<LinkedFile> link;
  for (const std::string& linked : flags.link)
    link.push_back({Source::file(linked), commands ? std::optional{flags_of(linked)} : std::nullopt});
  std::vector<CompileOptions> all;
  for (const std::filesystem::path& file : files) {
    FileFlags own = flags_of(file);
    all.push_back({.include_dirs = std::move(own.include_dirs),
                   .defines = std::move(own.defines),
                   .standard = std::move(own.standard),
                   .name_expressions = flags.instantiations,
                   .extra_options = std::move(own.extra_options),
                   .link = link});
  }
  return all;
}

}  // namespace cuglow::tools
