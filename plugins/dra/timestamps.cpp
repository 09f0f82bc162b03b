#include "timestamps.hpp"

#include <array>
#include <ctime>

namespace scoria::dra {
namespace {

constexpr const char* timestamp_format = "%Y-%m-%dT%H:%M:%SZ";

}  // namespace

std::string timestamp_text(int64_t time) {
  const std::time_t seconds = time / 1000;
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  std::array<char, 32> letters{};
  return {letters.data(), std::strftime(letters.data(), letters.size(), timestamp_format, &parts)};
}

std::optional<int64_t> parse_timestamp(std::string_view spelling) {
  const std::string terminated(spelling);
  std::tm parts{};
  const char* rest = strptime(terminated.c_str(), timestamp_format, &parts);
  if (rest == nullptr || *rest != '\0') return std::nullopt;
  return int64_t{timegm(&parts)} * 1000;
}

}  // namespace scoria::dra
