// The register and device-list vectors, through the real backends. vendors_test.cpp has the vendors' own
// annotations, and locks_test.cpp has the values of locks.
#include <set>

#include "devices/samples.hpp"

namespace scoria::device_test {
namespace {

class VectorTest : public testing::TestWithParam<std::string> {
 protected:
  static Value vector() { return vector_called(GetParam()); }
  static std::string key() { return std::string(vector()["key"].text()); }
  static std::string wire_text() { return vector_text(GetParam()); }

  /// The first that uses the vector's annotation.
  static const Sample& owner() {
    if (GetParam() == "pod-volcano-mig") return sample("vGPU-MIG");
    return *std::ranges::find_if(samples(), [](const Sample& one) {
      return one.allocated_key == key() || one.to_allocate_key == key() ||
             one.node(numbered("a", 1)).annotations.contains(key());
    });
  }
};

class Register : public VectorTest {
 protected:
  static int64_t expected_cores(Value card) {
    // These count slots alone, and Ascend counts cores only where it splits cards in software.
    if (owner().word == "Vastai" || owner().word == "Ascend910B3") return 0;
    if (owner().word == "vGPU") return 100;
    // Profiles round their cores up, so there is room for one more per instance.
    const bool has_profiles = card["migProfiles"] || owner().word == "Enflame";
    return *card["devcore"].integer() + (has_profiles ? *card["count"].integer() : 0);
  }
};

TEST_P(Register, IsReadAsTheNodeMeansIt) {
  NodeSpec node = owner().node(numbered("a", 1));
  node.annotations = {{key(), wire_text()}};
  Rig rig(node);
  const host::Inventory& inventory = rig.inventory(owner().word);

  if (GetParam() == "reg-json-given-legacy") {
    // On purpose: every backend accepts both forms, since older node plugins write the legacy one.
    EXPECT_THAT(rig.place(owner().requests[0]).cards, testing::ElementsAre("GPU-a"));
    return;
  }
  if (vector()["error"]) {
    EXPECT_THAT(inventory.problem(), testing::HasSubstr(key()));
    EXPECT_NE(rig.place(owner().requests[0]).reason, "");
    return;
  }
  const Value decoded = vector()["decoded"];
  const Value cards = decoded.is_array() ? decoded : decoded["devices"];
  ASSERT_EQ(inventory.specs().size(), cards.size()) << inventory.problem();
  for (size_t i = 0; i < cards.size(); ++i) {
    const host::CardSpec& spec = inventory.specs()[i];
    const Value card = cards.at(i);
    EXPECT_EQ(spec.id, card["id"].text());
    EXPECT_EQ(spec.slots, card["count"].integer());
    EXPECT_EQ(spec.memory, card["devmem"].integer());
    EXPECT_EQ(spec.cores, expected_cores(card));
    EXPECT_EQ(spec.healthy, card["health"].boolean());
  }
}

class DeviceList : public VectorTest {
 protected:
  static NodeSpec node() {
    return owner().node({{gpu_a}, {gpu_b}, {"npu-a"}, {"ix-a"}, {"amd-a"}, {"br-a"}});
  }

  /// A container for each slot, but for the one that the last ";" makes.
  static PodSpec pod() {
    const Value slots = vector()["decoded"];
    PodSpec spec;
    for (size_t i = 0; i + (wire_text().ends_with(';') ? 1 : 0) < slots.size(); ++i) {
      Pairs limits = slots.at(i).empty() ? Pairs() : owner().requests[0];
      if (limits.contains("volcano.sh/vgpu-memory"))
        limits["volcano.sh/vgpu-memory"] = slots.at(i).at(0)["memory"].text();
      spec.containers.push_back({limits});
    }
    if (spec.containers.empty()) spec = asking(owner().requests[0]);
    return spec;
  }

  static std::vector<std::string> expected_grants() {
    // The card is charged the instance's memory, not the 8000 MiB that the pod asked for.
    if (GetParam() == "pod-volcano-mig") return {concat("0 ", gpu_a, " 10240 0")};
    std::vector<std::string> grants;
    size_t slot = 0;
    for (const Value devices : vector()["decoded"]) {
      for (const Value one : devices) {
        grants.push_back(
            concat(slot, ' ', one["id"].text(), ' ', one["memory"].text(), ' ', one["cores"].text()));
      }
      ++slot;
    }
    return grants;
  }
};

TEST_P(DeviceList, IsReadAndWrittenBack) {
  Rig rig(node());
  PodSpec bound = pod();
  bound.node = "n1";
  bound.annotations = {{owner().allocated_key, wire_text()}, {key(), wire_text()}};
  const host::Pod& record = rig.add(bound);
  const host::Inventory& inventory = rig.inventory(owner().word);
  host::ChipHook& hook = rig.hook(owner().word);

  host::Proposal grants;
  const host::Status answer = hook.decode(record, inventory, grants);
  if (vector()["error"]) {
    EXPECT_EQ(answer.kind, host::Status::No);
    EXPECT_THAT(answer.message, testing::HasSubstr(key()));
    return;
  }
  std::vector<std::string> found;
  for (const scoria_grant& grant : grants) {
    found.push_back(
        concat(grant.container, ' ', inventory.specs()[grant.card].id, ' ', grant.memory, ' ', grant.cores));
  }
  EXPECT_EQ(found, expected_grants());
  for (const scoria_card& card : inventory.cards()) EXPECT_GE(card.used_memory, 0);
  EXPECT_EQ(hook.handed_over(record), key() == owner().to_allocate_key && grants.empty());

  if (GetParam() == "pod-volcano-two") {
    // On purpose: Volcano binds such a pod, though its node plugin then fails it.
    EXPECT_THAT(hook.prepare(record).status.message, testing::HasSubstr("only one container"));
  } else if (vector()["canonical"]) {
    host::Bind bind;
    hook.encode(record, hook.prepare(record).data.get(), inventory, grants, bind);
    EXPECT_THAT(bind.annotations, testing::Contains(std::pair(key(), wire_text())));
  }
}

INSTANTIATE_TEST_SUITE_P(Vectors, Register, testing::ValuesIn(ids_of_kind("node-register")), parameter_name);
INSTANTIATE_TEST_SUITE_P(Vectors, DeviceList, testing::ValuesIn(ids_of_kind("pod-devices")), parameter_name);

TEST(Vectors, EveryChipDeclaresItsVendorsLock) {
  using enum host::BindProtocol;
  const std::set<std::string> free{"AWSNeuron", "GCU", "kunlun", "Metax-GPU", "Mthreads"};
  const Rig rig;
  for (const host::Chip& chip : rig.cluster().chips) {
    std::tuple<host::BindProtocol, std::string, host::Millis> expected{OwnerLock, "hami.io/mutex.lock",
                                                                       300'000};
    if (free.contains(chip.name)) expected = {Freely, "", 300'000};
    if (chip.name == "MLU") expected = {TimeLock, "cambricon.com/dsmlu.lock", 120'000};
    if (chip.name == "vGPU") expected = {TimeLock, "hamivgpu", 300'000};
    // On purpose: its lock is optional, and the node plugin frees it only for requests by memory.
    if (chip.name == "gpu-share" || chip.name == "Enflame") expected = {InTurn, "", 300'000};
    // MindCluster's node plugin knows no lock.
    if (chip.name == "Ascend910" || chip.name == "npu-core") expected = {InTurn, "", 300'000};
    EXPECT_EQ(std::tie(chip.protocol, chip.lock_annotation, chip.lock_expiry), expected) << chip.name;
  }
}

}  // namespace
}  // namespace scoria::device_test
