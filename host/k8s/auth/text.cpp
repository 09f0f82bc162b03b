#include "k8s/auth/text.hpp"

#include <array>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "k8s/auth/settings.hpp"

namespace scoria::kube {

std::string read_file(const std::filesystem::path& file, const std::string& place) {
  constexpr size_t max_size = size_t{16} << 20;
  std::ifstream stream(file, std::ios::binary);
  std::string text;
  std::array<char, 4096> block{};
  while (stream) {
    stream.read(block.data(), block.size());
    text.append(block.data(), static_cast<size_t>(stream.gcount()));
    if (text.size() > max_size) throw ConfigError(place, file.string() + " is larger than 16 MiB");
  }
  if (!stream.eof()) {
    const int error = errno;
    throw ConfigError(place, "cannot read " + file.string() + ": " + system_message(error));
  }
  return text;
}

std::string system_message(int error) {
  return std::generic_category().message(error);
}

}  // namespace scoria::kube
