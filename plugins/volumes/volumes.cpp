#include <unordered_set>

#include "scoria/plugin.hpp"
#include "usage.hpp"

namespace {

using namespace scoria;

/// Reason codes are never freed, so only so many of them name a claim.
class ClaimReasons {
 public:
  explicit ClaimReasons(Host host) : host_(host) {}

  Reason blame(const std::string& claim_key, std::string_view problem) {
    const std::string words = concat("ruled out by volume claim ", claim_key, ", which ", problem);
    if (named_.size() < most_named) named_.insert(words);
    return host_.reason(named_.contains(words) ? words
                                               : concat("ruled out by a volume claim that ", problem));
  }

 private:
  static constexpr size_t most_named = 16'384;

  Host host_;
  std::unordered_set<std::string> named_;
};

/// It looks its claims up in every batch, so a change to one invalidates nothing.
class VolumeRules : public NodeFilter {
 public:
  VolumeRules(Host host, const Storage& storage, const Usage& usage, ClaimReasons& reasons, const Pod& pod)
      : host_(host),
        storage_(storage),
        usage_(usage),
        reasons_(reasons),
        mounts_(mounts_of(pod)),
        uid_(text(pod.uid)) {}

  bool is_volatile() const override { return true; }

  void filter(std::span<const uint32_t> nodes, std::span<Reason> reasons) const override {
    Needs needs;
    for (const Mount& mount : mounts_) {
      const Claim* claim = storage_.claims.find(mount.claim_key);
      if (const std::string_view problem = problem_of(mount, claim); !problem.empty()) {
        std::ranges::fill(reasons, reasons_.blame(mount.claim_key, problem));
        return;
      }
      const Volume* volume = storage_.volumes.find(claim->volume);
      needs.volumes.push_back(volume);
      // Kubernetes reads the zone labels of named claims only.
      if (!mount.ephemeral) needs.zoned.push_back(volume);
      if (!volume->disk().driver.empty()) needs.disks.insert(volume->disk());
      needs.taken |= claim->exclusive && usage_.in_use(mount.claim_key);
    }
    for (size_t i = 0; i < nodes.size(); ++i) reasons[i] = verdict(needs, host_.node(nodes[i]));
  }

 private:
  struct Needs {
    std::vector<const Volume*> volumes;
    std::vector<const Volume*> zoned;
    std::set<Disk> disks;
    bool taken = false;
  };

  /// Empty for a claim that is bound to a known volume.
  std::string_view problem_of(const Mount& mount, const Claim* claim) const {
    if (claim == nullptr) return mount.ephemeral ? "has not been created yet" : "does not exist";
    if (claim->lost) return "has lost its volume";
    if (claim->terminating) return "is being deleted";
    if (mount.ephemeral && claim->owner_uid != uid_) return "was not created for this pod";
    if (claim->bound)
      return storage_.volumes.find(claim->volume) != nullptr ? ""
                                                             : "is bound to a missing or unreadable volume";
    const StorageClass* storage_class = storage_.classes.find(claim->storage_class);
    if (claim->volume.empty() && storage_class != nullptr && storage_class->waits_for_consumer)
      return "is an unbound WaitForFirstConsumer claim, and Scoria cannot bind those";
    return "is not bound yet";
  }

  Reason verdict(const Needs& needs, const Node& node) const {
    if (!std::ranges::all_of(needs.volumes, [&](const Volume* each) { return each->reaches(node); }))
      return out_of_reach_;
    if (!std::ranges::all_of(needs.zoned, [&](const Volume* each) { return each->shares_zone_with(node); }))
      return other_zone_;
    if (needs.taken) return taken_;
    return usage_.can_attach(needs.disks, node) ? Reason{0} : at_limit_;
  }

  Host host_;
  const Storage& storage_;
  const Usage& usage_;
  ClaimReasons& reasons_;
  std::vector<Mount> mounts_;
  std::string uid_;
  Reason out_of_reach_ = host_.reason("outside a volume's node affinity");
  Reason other_zone_ = host_.reason("outside a volume's zone");
  Reason taken_ = host_.crowding_reason("ruled out while another pod uses its ReadWriteOncePod claim");
  Reason at_limit_ = host_.crowding_reason("at the limit of attached volumes");
};

class Volumes : public Predicate, public ObjectObserver, public PlacementObserver {
 public:
  static Description describe() {
    return {.id = "volumes",
            .summary = "Keeps a pod to the nodes that can mount its bound volume claims",
            .implements = {SCORIA_RULE_VOLUMES}};
  }

  Volumes(Host host, Value /*arguments*/) : host_(host) {}

  std::span<const scoria_api_kind> kinds() const override { return Storage::kinds; }
  void observe_object(const scoria_object_args& change) override { storage_.observe(change); }
  void observe_placement(const scoria_placement_args& placement) override { usage_.observe(placement); }

  bool sign_filter(const Pod& pod, Signature signature) override {
    const std::vector<Mount> mounts = mounts_of(pod);
    for (const Mount& mount : mounts) {
      signature.add_text(mount.claim_key);
      signature.add_text(mount.ephemeral ? text(pod.uid) : "");
    }
    return !mounts.empty();
  }

  std::unique_ptr<NodeFilter> prepare_filter(const Pod& pod) override {
    return std::make_unique<VolumeRules>(host_, storage_, usage_, reasons_, pod);
  }

 private:
  Host host_;
  Storage storage_;
  Usage usage_{storage_};
  ClaimReasons reasons_{host_};
};

}  // namespace

SCORIA_EXPORT(Volumes)
