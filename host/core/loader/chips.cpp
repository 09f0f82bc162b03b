#include "core/loader/chips.hpp"

#include "core/loader/tables.hpp"

namespace scoria::host {
namespace {

/// Numbers the resources of one chip, and refuses those that are taken.
class ResourceOwners {
 public:
  ResourceOwners(std::string_view chip, Cluster& cluster) : chip_(chip), cluster_(cluster) {}

  Resource claim(scoria_str name) {
    if (name.size == 0) throw LoadError(concat("its chip ", chip_, " has a resource without a name"));
    const Resource resource = cluster_.resource(text(name));
    const std::string lead = concat("its chip ", chip_, " claims the resource ", name);
    if (resource <= SCORIA_PODS) throw LoadError(concat(lead, ", which is the node's own"));
    if (const std::optional<ChipIndex> owner = cluster_.resources.chip(resource)) {
      const Chip& other = cluster_.chips[*owner];
      throw LoadError(concat(lead, ", and so does the chip ", other.name, " of ", other.backend));
    }
    if (!own_.insert(resource).second) throw LoadError(concat(lead, " twice"));
    return resource;
  }

  std::optional<Resource> claim_if_named(scoria_str name) {
    return name.size != 0 ? std::optional(claim(name)) : std::nullopt;
  }

 private:
  std::string_view chip_;
  Cluster& cluster_;
  std::set<Resource> own_;
};

void check_protocol(const scoria_chip& raw) {
  const std::string lead = concat("its chip ", raw.name);
  if (raw.handover_protocol > SCORIA_HANDOVER_IN_TURN) {
    throw LoadError(concat(lead, " has the unknown handover protocol ", raw.handover_protocol));
  }
  const bool locks = raw.handover_protocol == SCORIA_HANDOVER_TIME_LOCK ||
                     raw.handover_protocol == SCORIA_HANDOVER_OWNER_LOCK;
  if (locks && raw.lock_annotation.size == 0) throw LoadError(concat(lead, " names no lock annotation"));
  if (raw.stale_list_annotation.size != 0 && raw.handover_protocol == SCORIA_HANDOVER_FREE) {
    throw LoadError(concat(lead, " has a stale list annotation, but its pods take no turns"));
  }
  if (raw.lock_seconds < 0 || raw.lock_seconds > std::numeric_limits<int32_t>::max()) {
    throw LoadError(concat(lead, " has a lock of ", raw.lock_seconds, " seconds"));
  }
}

}  // namespace

void register_chip(const std::string& backend, const scoria_chip& raw, Cluster& cluster) {
  if (raw.name.size == 0) throw LoadError("it has a chip without a name");
  check_protocol(raw);
  ResourceOwners owners(text(raw.name), cluster);
  Chip chip{.backend = backend,
            .name = concat(raw.name),
            .count = owners.claim(raw.count_resource),
            .memory = owners.claim_if_named(raw.memory_resource),
            .cores = owners.claim_if_named(raw.cores_resource),
            .protocol = static_cast<BindProtocol>(raw.handover_protocol),
            .lock_annotation = concat(raw.lock_annotation),
            .lock_expiry = raw.lock_seconds * 1'000,
            .register_annotation = concat(raw.register_annotation),
            .stale_list_annotation = concat(raw.stale_list_annotation)};
  if (raw.advertised_resource.size != 0) {
    chip.advertised = cluster.resource(text(raw.advertised_resource));
    if (chip.advertised != chip.memory && chip.advertised != chip.cores) {
      throw LoadError(concat("its chip ", raw.name, " advertises ", raw.advertised_resource,
                             ", which is neither its memory nor its cores"));
    }
  }
  for (const scoria_str option : items_of(raw.option_resources, raw.option_count, "option resources")) {
    chip.options.push_back(owners.claim(option));
  }
  cluster.add_chip(std::move(chip));
}

}  // namespace scoria::host
