// Declares the checks that read the plugin's file without loading it.
#pragma once

#include <filesystem>
#include <string>

namespace scoria::host::verify {

std::string check_elf(const std::filesystem::path& file);
std::string check_architecture(const std::filesystem::path& file);
std::string check_exports(const std::filesystem::path& file);
std::string check_unique_symbols(const std::filesystem::path& file);
std::string check_libraries(const std::filesystem::path& file);
std::string check_library_versions(const std::filesystem::path& file);

/// The built-in copy of image.txt.
std::string_view image_text();

}  // namespace scoria::host::verify
