// Refuses every job in one hook until a minute after the plugin first saw one, and asks to be retried then.
#include "scoria/plugin.hpp"

namespace {

using namespace scoria;

class Embargo : public Predicate, public GangRule, public SubgroupRule {
 public:
  static Description describe() {
    return {.id = "test.embargo",
            .summary = "For tests",
            .arguments = {{"hook", SCORIA_ARGUMENT_STRING, R"("")", "The hook that refuses"}}};
  }

  Embargo(Host host, Value arguments) : host_(host), hook_(arguments["hook"].text()) {}

  bool sign_filter(const Pod& /*pod*/, Signature /*signature*/) override {
    if (refuses("sign")) throw Refusal("too early");
    return true;
  }

  std::unique_ptr<NodeFilter> prepare_filter(const Pod& /*pod*/) override {
    if (refuses("prepare")) throw Refusal("too early");
    return std::make_unique<Filter>(*this);
  }

  Objection viable(const Job& /*job*/) override {
    return refuses("viable") ? Objection("too early") : std::nullopt;
  }
  bool whole(const Job& /*job*/) override { return true; }
  uint32_t need(const Pod& /*pod*/, bool /*started*/) override { return SCORIA_NEED_SURPLUS; }

  bool subgroup(scoria_subgroup_args& /*request*/) override {
    if (refuses("subgroup")) throw Refusal("too early");
    return false;
  }

 private:
  class Filter : public NodeFilter {
   public:
    explicit Filter(Embargo& plugin) : plugin_(plugin) {}

    void filter(std::span<const uint32_t> /*nodes*/, std::span<Reason> reasons) const override {
      if (plugin_.refuses("filter")) std::ranges::fill(reasons, plugin_.host_.reason("too early"));
    }

   private:
    Embargo& plugin_;
  };

  bool refuses(std::string_view hook) {
    if (!ends_) ends_ = host_.cluster().now + 60'000;
    if (hook != hook_ || host_.cluster().now >= *ends_) return false;
    host_.retry_at(*ends_);
    return true;
  }

  Host host_;
  std::string hook_;
  std::optional<int64_t> ends_;
};

}  // namespace

SCORIA_EXPORT(Embargo)
