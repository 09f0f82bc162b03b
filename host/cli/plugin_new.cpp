#include <cstdlib>

#include "base/input_error.hpp"
#include "cli/command.hpp"
#include "cli/support/shell_word.hpp"
#include "core/loader/search_path.hpp"
#include "scoria/text.hpp"
#include "tools/scaffold/project.hpp"

namespace scoria::host {
namespace {

bool is_on_path(const std::filesystem::path& program) {
  const char* folders = std::getenv("PATH");
  for (const std::string_view folder : split(folders != nullptr ? folders : "", ':')) {
    std::error_code absent;
    const std::filesystem::path found = std::filesystem::path(folder) / "scoria";
    if (std::filesystem::exists(found, absent)) return std::filesystem::equivalent(found, program, absent);
  }
  return false;
}

/// A vendor's folder is searched first, so a file of the same name would take the bundled one's place.
void refuse_bundled_name(const std::string& name) {
  for (const std::filesystem::path& file : SearchPath({}).installed()) {
    if (file.stem() != name) continue;
    throw InputError(concat("plugin new: the name ", name, " is taken by ", file.string()));
  }
}

}  // namespace

void plugin_new(CommandLine& line) {
  const std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe");
  std::error_code absent;
  NewProject project{.with_sdk = !std::filesystem::exists(
                         program.parent_path().parent_path() / "share/cmake/ScoriaSDK", absent)};
  line.operand("KIND", project.kind);
  line.operand("NAME", project.name);
  line.flag("with-sdk", "Copy the SDK into the project. The default if none is installed with this program",
            project.with_sdk);
  line.footnote(concat("It writes the folder ./NAME. KIND is one of ", project_kinds(), ".").c_str());
  if (!line.parse()) return;

  refuse_bundled_name(project.name);
  write_project(project);
  print(concat("Wrote ./", project.name, project.with_sdk ? ", with a copy of the SDK" : "", ". Next:\n\n"));
  if (!is_on_path(program))
    print(concat("  export PATH=", shell_word(program.parent_path().string()), ":\"$PATH\"\n"));
  print(concat("  cd ", project.name,
               "\n"
               "  cmake -B build\n"
               "  cmake --build build\n"
               "  ctest --test-dir build --output-on-failure\n\n"
               "Then edit plugin.cpp. README.md leads on to an image and a cluster.\n"));
}

}  // namespace scoria::host
