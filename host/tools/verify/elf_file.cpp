#include "tools/verify/elf_file.hpp"

#include <elf.h>

#include <array>
#include <bit>
#include <cstring>
#include <map>

#include "base/file.hpp"
#include "tools/verify/check.hpp"

namespace scoria::host::verify {
namespace {

std::string architecture_name(uint16_t machine, bool wide, bool little) {
  const std::map<uint16_t, std::string> names{
      {EM_X86_64, "x86-64"}, {EM_AARCH64, "arm64"}, {EM_386, "x86"},   {EM_ARM, "arm"},   {EM_PPC64, "ppc64"},
      {EM_S390, "s390x"},    {EM_RISCV, "riscv"},   {EM_MIPS, "mips"}, {258, "loongarch"}};
  return concat(wide ? "" : "32-bit ", little ? "" : "big-endian ",
                names.contains(machine) ? names.at(machine) : concat("ELF machine ", machine));
}

/// Every read is checked against the file's size.
class DynamicSection {
 public:
  explicit DynamicSection(std::string bytes) : bytes_(std::move(bytes)) {
    const auto header = at<Elf64_Ehdr>(0);
    std::optional<Elf64_Phdr> dynamic;
    for (uint64_t i = 0; i < header.e_phnum; ++i) {
      const auto segment = at<Elf64_Phdr>(header.e_phoff, i);
      if (segment.p_type == PT_DYNAMIC) dynamic = segment;
      if (segment.p_type != PT_LOAD) continue;
      check_range(segment.p_offset, segment.p_filesz);
      segments_.push_back(segment);
    }
    if (!dynamic) fail("it has no dynamic section");
    for (uint64_t i = 0; i < dynamic->p_filesz / sizeof(Elf64_Dyn); ++i) {
      const auto entry = at<Elf64_Dyn>(dynamic->p_offset, i);
      if (entry.d_tag == DT_NULL) break;
      entries_.emplace(entry.d_tag, entry.d_un.d_val);
    }
  }

  ElfLinks links() const {
    ElfLinks links;
    for (const auto& [tag, value] : entries_) {
      if (tag == DT_NEEDED) links.libraries.push_back(name_at(value));
    }
    std::map<uint16_t, NeededVersion> versions = needed_versions();
    const uint64_t symbols = table(DT_SYMTAB);
    for (uint64_t i = 1, count = symbol_count(); i < count; ++i) {
      const auto symbol = at<Elf64_Sym>(symbols, i);
      const int binding = ELF64_ST_BIND(symbol.st_info);
      if (symbol.st_shndx == SHN_UNDEF && !versions.empty()) {
        const auto version = versions.find(at<Elf64_Versym>(table(DT_VERSYM), i));
        if (version != versions.end()) version->second.symbol = name_at(symbol.st_name);
      } else if (symbol.st_shndx != SHN_UNDEF && symbol.st_shndx != SHN_ABS && binding != STB_LOCAL) {
        links.exports.push_back({name_at(symbol.st_name), binding == STB_GNU_UNIQUE});
      }
    }
    for (auto& [index, version] : versions) links.versions.push_back(std::move(version));
    return links;
  }

 private:
  void check_range(uint64_t offset, uint64_t size) const {
    if (offset > bytes_.size() || size > bytes_.size() - offset) fail("it is cut short, or damaged");
  }

  template <typename Item>
  Item at(uint64_t offset, uint64_t index = 0) const {
    check_range(offset, (index + 1) * sizeof(Item));
    Item item;
    std::memcpy(&item, bytes_.data() + offset + index * sizeof item, sizeof item);
    return item;
  }

  /// Returns where in the file the table with this tag starts.
  uint64_t table(int64_t tag) const {
    const auto entry = entries_.find(tag);
    for (const Elf64_Phdr& segment : segments_) {
      if (entry != entries_.end() && entry->second - segment.p_vaddr < segment.p_filesz)
        return segment.p_offset + (entry->second - segment.p_vaddr);
    }
    fail("it is damaged: its dynamic section has no table with the tag ", tag);
  }

  std::string name_at(uint64_t position) const {
    const uint64_t strings = table(DT_STRTAB);
    check_range(strings, position);
    return bytes_.c_str() + strings + position;
  }

  /// Only a hash table tells it. In GNU's, the last symbol ends the chain of the bucket that starts last.
  uint64_t symbol_count() const {
    if (!entries_.contains(DT_GNU_HASH)) return at<uint32_t>(table(DT_HASH), 1);
    const uint64_t start = table(DT_GNU_HASH);
    const auto [bucket_count, first_hashed, bloom_words, shift] = at<std::array<uint32_t, 4>>(start);
    const uint64_t buckets = start + 4 * sizeof(uint32_t) + bloom_words * sizeof(uint64_t);
    uint64_t last = 0;
    for (uint32_t i = 0; i < bucket_count; ++i) last = std::max<uint64_t>(last, at<uint32_t>(buckets, i));
    if (last < first_hashed) return first_hashed;
    while ((at<uint32_t>(buckets, bucket_count + last - first_hashed) & 1) == 0) ++last;
    return last + 1;
  }

  /// Keys the versions by the index that symbols have for them. The lists only lead forwards, so they end.
  std::map<uint16_t, NeededVersion> needed_versions() const {
    std::map<uint16_t, NeededVersion> versions;
    if (!entries_.contains(DT_VERNEED)) return versions;
    Elf64_Verneed library{};
    uint64_t place = table(DT_VERNEED);
    do {
      place += library.vn_next;
      library = at<Elf64_Verneed>(place);
      uint64_t next = place + library.vn_aux;
      for (int left = library.vn_cnt; left > 0; --left) {
        const auto version = at<Elf64_Vernaux>(next);
        if ((version.vna_flags & VER_FLG_WEAK) == 0)
          versions[version.vna_other] = {name_at(version.vna_name)};
        next += version.vna_next;
      }
    } while (library.vn_next != 0);
    return versions;
  }

  std::string bytes_;
  std::vector<Elf64_Phdr> segments_;
  std::multimap<int64_t, uint64_t> entries_;
};

}  // namespace

std::string contents_of(const std::filesystem::path& file, size_t most) {
  FileContents contents = read_file_start(file, most);
  if (!contents.ok()) fail(contents.failure_of(file));
  return std::move(contents.bytes);
}

ElfHeader read_elf_header(const std::filesystem::path& file) {
  const std::string bytes = contents_of(file, sizeof(Elf32_Ehdr));
  if (bytes.size() < sizeof(Elf32_Ehdr) || !bytes.starts_with(ELFMAG)) fail("it is not an ELF file");
  const bool wide = bytes[EI_CLASS] == ELFCLASS64;
  const bool little = bytes[EI_DATA] == ELFDATA2LSB;
  const auto half_word = [&](size_t offset) {
    const auto first = static_cast<uint8_t>(bytes[offset]);
    const auto second = static_cast<uint8_t>(bytes[offset + 1]);
    return static_cast<uint16_t>(little ? second << 8 | first : first << 8 | second);
  };
  return {.architecture = architecture_name(half_word(offsetof(Elf32_Ehdr, e_machine)), wide, little),
          .is_shared = half_word(offsetof(Elf32_Ehdr, e_type)) == ET_DYN,
          .has_our_layout = wide && little == (std::endian::native == std::endian::little)};
}

ElfLinks read_elf_links(const std::filesystem::path& file) {
  if (const ElfHeader header = read_elf_header(file); !header.has_our_layout)
    skip("the tables of a file for ", header.architecture, " cannot be read here");
  return DynamicSection(contents_of(file)).links();
}

}  // namespace scoria::host::verify
