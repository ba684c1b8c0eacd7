#include "common/compile_flags.hpp"

#include <CLI/CLI.hpp>

#include <algorithm>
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
  return std::move(variants_of(flags, {&file, 1}).front().options);
}

std::vector<FileVariant> variants_of(const CompileFlags& flags,
                                     std::span<const std::filesystem::path> files) {
  std::optional<CompileCommands> listed;
  if (!flags.compile_commands.empty()) listed.emplace(flags.compile_commands);
  const auto commands_for = [&](const std::filesystem::path& path) {
    auto commands =
        listed && path.extension() != ".ptx" ? listed->commands_for(path) : std::vector<FileCommand>(1);
    for (FileCommand& command : commands) command.flags = with_typed_flags(command.flags, flags);
    return commands;
  };

  std::vector<LinkedFile> link;
  for (const std::string& linked : flags.link)
    link.push_back(
        {Source::file(linked), listed ? std::optional{commands_for(linked).front().flags} : std::nullopt});
  std::vector<FileVariant> variants;
  for (const std::filesystem::path& file : files) {
    const std::vector<FileCommand> commands = commands_for(file);
    for (const FileCommand& command : commands) {
      const FileFlags& own = command.flags;
      if (&*std::ranges::find(commands, own, &FileCommand::flags) != &command) continue;
      variants.push_back({file,
                          {.include_dirs = own.include_dirs,
                           .defines = own.defines,
                           .standard = own.standard,
                           .name_expressions = flags.instantiations,
                           .extra_options = own.extra_options,
                           .link = link}});
      for (const FileCommand& same : commands) {
        if (same.flags == own && !same.object.empty()) variants.back().objects.push_back(same.object);
      }
    }
  }
  return variants;
}

}  // namespace cuglow::tools
