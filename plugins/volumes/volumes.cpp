#include "consumers.hpp"
#include "scoria/kit/forbidden_kinds.hpp"
#include "scoria/plugin.hpp"
#include "steps.hpp"

namespace {

using namespace scoria;

/// It looks its claims up in every batch, so a change to one invalidates nothing.
class VolumeRules : public NodeFilter {
 public:
  VolumeRules(Host host, const Storage& storage, const Usage& usage, const Choices& choices, const Pod& pod)
      : host_(host),
        storage_(storage),
        usage_(usage),
        choices_(choices),
        mounts_(mounts_of(pod)),
        uid_(text(pod.uid)) {}

  bool is_volatile() const override { return true; }

  void filter(std::span<const uint32_t> nodes, std::span<Reason> reasons) const override {
    Needs needs;
    size_t requirements = 0;
    for (const Mount& mount : mounts_) {
      const Claim* claim = storage_.claims.find(mount.claim_key);
      if (const std::string_view problem = problem_of(mount, claim); !problem.empty()) {
        std::ranges::fill(reasons, blame(mount, problem));
        return;
      }
      requirements += claim->bound ? 0 : claim->selector.requirements().size();
      if (requirements > most_requirements) {
        std::ranges::fill(reasons,
                          blame(mount, concat("takes the selectors of the pod's claims past the limit of ",
                                              most_requirements, " requirements")));
        return;
      }
      add_need(mount, *claim, needs);
    }
    Matcher matcher(storage_, choices_, needs.unbound);
    for (size_t i = 0; i < nodes.size(); ++i) reasons[i] = verdict(needs, matcher, host_.node(nodes[i]));
  }

 private:
  /// Each is tried on every available volume.
  static constexpr size_t most_requirements = 256;

  /// Other pods choose volumes as they are placed, also for the claims that they share with this one, and
  /// give them up as they leave.
  static constexpr uint32_t other_choices =
      SCORIA_CURED_BY_PLACEMENT | SCORIA_CURED_BY_DEPARTURE | SCORIA_CURED_BY_OBJECT;

  struct Needs {
    std::vector<const Volume*> volumes;
    std::vector<const Volume*> zoned;
    std::vector<const Claim*> unbound;
    std::set<Disk> disks;
    std::set<std::string> required_drivers;
    bool taken = false;
  };

  Reason blame(const Mount& mount, std::string_view problem) const {
    return host_.passing_reason(concat("ruled out by volume claim ", mount.claim_key, ", which ", problem),
                                SCORIA_CURED_BY_OBJECT);
  }

  void add_need(const Mount& mount, const Claim& claim, Needs& needs) const {
    if (claim.bound) {
      needs.volumes.push_back(storage_.volumes.find(claim.volume));
      // Kubernetes reads the zone labels of named claims only.
      if (!mount.ephemeral) needs.zoned.push_back(needs.volumes.back());
    } else if (std::ranges::count(needs.unbound, &claim) == 0) {
      needs.unbound.push_back(&claim);
    }
    if (std::optional<Disk> disk = storage_.disk_of(claim.key)) {
      const Driver* driver = storage_.drivers.find(disk->driver);
      if (driver != nullptr && driver->must_be_installed) needs.required_drivers.insert(disk->driver);
      needs.disks.insert(std::move(*disk));
    }
    needs.taken |= claim.traits.exclusive() && usage_.in_use(claim.key);
  }

  /// Empty for a claim that is bound to a known volume, or awaits a consumer.
  std::string_view problem_of(const Mount& mount, const Claim* claim) const {
    if (claim == nullptr) return mount.ephemeral ? "has not been created yet" : "does not exist";
    if (!claim->problem.empty()) return "cannot be read";
    if (claim->lost) return "has lost its volume";
    if (claim->terminating) return "is being deleted";
    if (mount.ephemeral && claim->owner_uid != uid_) return "was not created for this pod";
    if (claim->bound) {
      const Volume* volume = storage_.volumes.find(claim->volume);
      return volume != nullptr && volume->problem.empty() ? "" : "is bound to a missing or unreadable volume";
    }
    return storage_.awaits_consumer(*claim) ? "" : "is not bound yet";
  }

  Reason verdict(const Needs& needs, Matcher& matcher, const Node& node) const {
    if (!std::ranges::all_of(needs.volumes, [&](const Volume* each) { return each->reach.covers(node); }))
      return out_of_reach_;
    if (!std::ranges::all_of(needs.zoned, [&](const Volume* each) { return each->zones.cover(node); }))
      return other_zone_;
    if (const Misfit misfit = matcher.match(node); misfit != Misfit::None)
      return misfits_.at(static_cast<size_t>(misfit));
    if (!has_drivers(needs, node)) return no_driver_;
    if (needs.taken) return taken_;
    return usage_.can_attach(needs.disks, node) ? Reason{0} : at_limit_;
  }

  bool has_drivers(const Needs& needs, const Node& node) const {
    const AttachLimits* csi_node =
        needs.required_drivers.empty() ? nullptr : storage_.limits.find(text(node.name));
    return std::ranges::all_of(needs.required_drivers, [csi_node](const std::string& driver) {
      return csi_node != nullptr && csi_node->installed.contains(driver);
    });
  }

  Host host_;
  const Storage& storage_;
  const Usage& usage_;
  const Choices& choices_;
  std::vector<Mount> mounts_;
  std::string uid_;
  Reason out_of_reach_ = host_.reason("outside a volume's node affinity", SCORIA_CURED_BY_OBJECT);
  Reason other_zone_ = host_.reason("outside a volume's zone", SCORIA_CURED_BY_OBJECT);
  Reason no_driver_ = host_.reason("without a volume's CSI driver", SCORIA_CURED_BY_OBJECT);
  Reason taken_ = host_.crowding_reason("ruled out while another pod uses its ReadWriteOncePod claim",
                                        SCORIA_CURED_BY_DEPARTURE | SCORIA_CURED_BY_OBJECT);
  /// A volume that another pod brings to the node needs no further attachment.
  Reason at_limit_ =
      host_.crowding_reason("at the limit of attached volumes",
                            SCORIA_CURED_BY_PLACEMENT | SCORIA_CURED_BY_DEPARTURE | SCORIA_CURED_BY_OBJECT);
  /// In the order of Misfit.
  std::array<Reason, 6> misfits_{
      0,
      host_.pod_reason("other than the node selected for a claim's volume", other_choices),
      host_.reason("outside the chosen volume's node affinity", other_choices),
      host_.reason("without an available volume for a claim", other_choices),
      host_.reason("outside a storage class's allowedTopologies", other_choices),
      host_.reason("with too little storage capacity for a claim", other_choices)};
};

class Volumes : public Predicate, public ObjectObserver, public PlacementObserver, public BindPreparer {
 public:
  static Description describe() {
    return {.id = "volumes",
            .summary =
                "Keeps a pod to the nodes that can mount its volume claims, and binds those that wait for it",
            .implements = {SCORIA_RULE_VOLUMES}};
  }

  Volumes(Host host, Value /*arguments*/) : host_(host) {}

  std::span<const scoria_api_kind> kinds() const override { return Storage::kinds; }

  void observe_object(const scoria_object_args& change) override {
    consumers_.forget_trials();
    storage_.observe(change);
    const auto kind = static_cast<Storage::Kind>(change.kind);
    if (kind == Storage::Kind::Claim)
      choices_.note_if_shown(choices_.of_claim(concat(change.namespace_name, "/", change.name)), storage_);
    if (kind == Storage::Kind::Volume)
      choices_.note_if_shown(choices_.of_volume(concat(change.name)), storage_);
  }

  void observe_access(const scoria_access_args& access) override {
    // Older roles of Volcano lack attachments, which add only the disks that no pod uses any more.
    if (static_cast<Storage::Kind>(access.kind) != Storage::Kind::Attachment)
      forbidden_.observe(*this, access);
  }

  void observe_placement(const scoria_placement_args& placement) override {
    usage_.observe(placement);
    consumers_.observe(placement);
  }

  bool sign_filter(const Pod& pod, Signature signature) override {
    const std::vector<Mount> mounts = mounts_of(pod);
    if (mounts.empty()) return false;
    if (const Objection objection = forbidden_.objection()) throw Refusal(*objection);
    for (const Mount& mount : mounts) {
      signature.add_text(mount.claim_key);
      signature.add_text(mount.ephemeral ? text(pod.uid) : "");
    }
    return true;
  }

  std::unique_ptr<NodeFilter> prepare_filter(const Pod& pod) override {
    return std::make_unique<VolumeRules>(host_, storage_, usage_, choices_, pod);
  }

  bool begin_bind(const Pod& pod, const Node& node) override { return consumers_.begin(pod, node); }
  void end_bind(std::string_view uid) override { consumers_.end(uid); }

  void advance_bind(std::string_view uid, BindSteps steps) override {
    const Consumers::Consumer& consumer = consumers_.at(uid);
    const Node* node = host_.cluster().nodes[consumer.node];
    if (node == nullptr) throw Refusal("the node is gone");
    for (const std::string& key : consumer.claim_keys)
      ClaimSteps(storage_, *choices_.of_claim(key), steps).advance(*node);
  }

 private:
  Host host_;
  Storage storage_{host_};
  ForbiddenKinds forbidden_;
  Choices choices_;
  Consumers consumers_{host_, storage_, choices_};
  Usage usage_{storage_};
};

}  // namespace

SCORIA_EXPORT(Volumes)
