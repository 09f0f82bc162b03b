// Reads a shared object's header and tables without loading it. A malformed file fails the check.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace scoria::host::verify {

struct ElfHeader {
  std::string architecture;
  bool is_shared = false;
  bool has_our_layout = false;  ///< Word size and byte order, without which the rest cannot be read.
};

struct ElfExport {
  std::string name;
  bool is_unique = false;  ///< STB_GNU_UNIQUE.
};

struct NeededVersion {
  std::string name;
  std::string symbol;  ///< One that has it, if any does.
};

struct ElfLinks {
  std::vector<ElfExport> exports;
  std::vector<std::string> libraries;
  std::vector<NeededVersion> versions;
};

std::string contents_of(const std::filesystem::path& file, size_t most = SIZE_MAX);

ElfHeader read_elf_header(const std::filesystem::path& file);

/// Reads only what the dynamic linker does, so the file needs no sections.
ElfLinks read_elf_links(const std::filesystem::path& file);

}  // namespace scoria::host::verify
