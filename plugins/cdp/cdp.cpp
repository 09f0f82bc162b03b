#include "scoria/duration.hpp"
#include "scoria/plugin.hpp"

namespace {

using namespace scoria;

constexpr std::string_view cooldown_key = "volcano.sh/cooldown-time";

int64_t read_longest(std::string_view given) {
  if (const std::optional<int64_t> longest = parse_duration(given)) return *longest;
  throw BadArgument("max_cooldown",
                    concat("must be a duration of at most a year, such as \"1h30m\", not \"", given, "\""));
}

/// The parser refuses a duration of more than a year as it does nonsense. Only the former is accepted once
/// its digits are zeros, and a single digit is no duration though "0" is one.
bool is_too_long(std::string_view refused) {
  std::string zeroed(refused);
  std::ranges::replace_if(
      zeroed, [](char each) { return each >= '1' && each <= '9'; }, '0');
  return zeroed != "0" && parse_duration(zeroed).has_value();
}

class Cooldown : public VictimGuard {
 public:
  static Description describe() {
    return {.id = "cdp",
            .summary = "Shields a pod from eviction for its volcano.sh/cooldown-time after it is scheduled",
            .arguments = {{"max_cooldown", SCORIA_ARGUMENT_STRING, R"("1h")",
                           "The longest cooldown that a pod can have"}}};
  }

  Cooldown(Host host, Value arguments)
      : host_(host), longest_(read_longest(arguments["max_cooldown"].text())) {}

  Objection permit(const scoria_victim_args& eviction) override {
    for (const Pod* pod : std::span(eviction.pods, eviction.count)) {
      const Value label = Value(pod->labels)[cooldown_key];
      const std::optional<int64_t> cooldown =
          capped((label ? label : Value(pod->annotations)[cooldown_key]).text());
      if (!cooldown) continue;
      const int64_t end = (Quantity(pod->scheduled) + Quantity(*cooldown)).units();
      if (end <= host_.cluster().now) continue;
      host_.retry_at(end);
      return "it is cooling down";
    }
    return std::nullopt;
  }

 private:
  std::optional<int64_t> capped(std::string_view spelling) const {
    if (const std::optional<int64_t> asked = parse_duration(spelling)) return std::min(*asked, longest_);
    return is_too_long(spelling) ? std::optional(longest_) : std::nullopt;
  }

  Host host_;
  int64_t longest_;
};

}  // namespace

SCORIA_EXPORT(Cooldown)
