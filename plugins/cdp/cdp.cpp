#include "scoria/duration.hpp"
#include "scoria/plugin.hpp"

namespace {

using namespace scoria;

constexpr std::string_view cooldown_key = "volcano.sh/cooldown-time";

class Cooldown : public VictimGuard {
 public:
  static Description describe() {
    return {.id = "cdp",
            .summary = "Shields a pod from eviction for its volcano.sh/cooldown-time after it is scheduled"};
  }

  Cooldown(Host host, Value /*arguments*/) : host_(host) {}

  Objection permit(const scoria_victim_args& eviction) override {
    for (const Pod* pod : std::span(eviction.pods, eviction.count)) {
      const Value label = Value(pod->labels)[cooldown_key];
      const std::optional<int64_t> cooldown =
          parse_duration((label ? label : Value(pod->annotations)[cooldown_key]).text());
      if (!cooldown || pod->scheduled + *cooldown <= host_.cluster().now) continue;
      host_.retry_at(pod->scheduled + *cooldown);
      return "it is cooling down";
    }
    return std::nullopt;
  }

 private:
  Host host_;
};

}  // namespace

SCORIA_EXPORT(Cooldown)
