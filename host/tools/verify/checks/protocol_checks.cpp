// Checks how the plugin is found, configured, made and destroyed.
#include <dlfcn.h>

#include "base/json/writer.hpp"
#include "tools/verify/check.hpp"
#include "tools/verify/checks/checks.hpp"
#include "tools/verify/documents.hpp"
#include "tools/verify/isolation.hpp"
#include "tools/verify/transcript.hpp"

namespace scoria::host::verify {
namespace {

/// Checks that make many clusters keep each of them small.
constexpr size_t few_nodes = 2;
constexpr size_t few_pods = 6;

/// A table must hold the fields that the host needs, and end where a field could.
void expect_size(std::string_view name, const void* table, uint32_t least) {
  constexpr uint32_t most = 1024;
  if (table == nullptr) return;
  const uint32_t size = *static_cast<const uint32_t*>(table);
  if (size >= least && size <= most && size % sizeof(void*) == 0) return;
  fail("the struct_size of its ", name, " is ", size, "; set it with SCORIA_SIZE_THROUGH and the last field");
}

#define EXPECT_SIZE(type, table, last_needed) \
  expect_size(#type, table, SCORIA_SIZE_THROUGH(type, last_needed))

void expect_hook_sizes(Instance& instance) {
  const auto table = [&](std::string_view id) {
    return instance.library().plugin().extension(instance.self(), to_abi(id));
  };
  EXPECT_SIZE(scoria_predicate, table(SCORIA_PREDICATE), filter);
  EXPECT_SIZE(scoria_score, table(SCORIA_SCORE), score);
  EXPECT_SIZE(scoria_job_order, table(SCORIA_JOB_ORDER), queue_keys);
  EXPECT_SIZE(scoria_gang, table(SCORIA_GANG), need);
  EXPECT_SIZE(scoria_victim, table(SCORIA_VICTIM), permit);
  EXPECT_SIZE(scoria_quota, table(SCORIA_QUOTA), admit);
  EXPECT_SIZE(scoria_observe, table(SCORIA_OBSERVE), object);
  EXPECT_SIZE(scoria_bind, table(SCORIA_BIND), end);
  EXPECT_SIZE(scoria_supply, table(SCORIA_SUPPLY), consume);
  EXPECT_SIZE(scoria_upkeep, table(SCORIA_UPKEEP), timer);
  EXPECT_SIZE(scoria_device, table(SCORIA_DEVICE), handover);

  const auto observe = copy_table<scoria_observe>(table(SCORIA_OBSERVE));
  for (const scoria_source* source : std::span(observe.sources, observe.source_count))
    EXPECT_SIZE(scoria_source, source, url);
  const auto device = copy_table<scoria_device>(table(SCORIA_DEVICE));
  for (const scoria_chip* chip : std::span(device.chips, device.chip_count))
    EXPECT_SIZE(scoria_chip, chip, count_resource);
  for (const scoria_shaper* shaper : {device.shaper, copy_table<scoria_score>(table(SCORIA_SCORE)).shaper,
                                      copy_table<scoria_predicate>(table(SCORIA_PREDICATE)).shaper}) {
    EXPECT_SIZE(scoria_shaper, shaper, prepare);
  }
}

const scoria_plugin* enter_as(const PluginUnderTest& tested, uint32_t major, uint32_t minor) {
  const std::unique_ptr<void, int (*)(void*)> handle(
      dlopen(tested.library().file().c_str(), RTLD_NOW | RTLD_NOLOAD), dlclose);
  const auto entry =
      reinterpret_cast<decltype(&scoria_plugin_entry)>(dlsym(handle.get(), "scoria_plugin_entry"));
  const RunningCall running("", "scoria_plugin_entry");
  return entry(major, minor);
}

/// Values of the right type, since the host refuses all others itself. TOML has no null.
std::vector<std::string> wrong_values(uint32_t type) {
  switch (type) {
    case SCORIA_ARGUMENT_BOOLEAN:
      return {"true", "false"};
    case SCORIA_ARGUMENT_INTEGER:
      return {"0", "-1", "2147483648", "9223372036854775807", "-9223372036854775808"};
    case SCORIA_ARGUMENT_NUMBER:
      return {"0", "-1", "0.5", "1e308", "1e-300"};
    case SCORIA_ARGUMENT_STRING:
      return {R"("")", R"("-1")", R"("%s%n,=:;\u0000\u00e9")", json_string(std::string(70'000, 'x'))};
    case SCORIA_ARGUMENT_LIST:
      return {"[]", R"([""])", "[-1]", "[[]]", "[{}]", R"([{"":true}])"};
    default:
      return {"{}", R"({"":""})", R"({"cpu":-1})", R"({"cpu":0})", R"({"cpu":[]})", R"({"cpu":{"a":1e308}})"};
  }
}

/// Returns wrong values of the argument's type, and copies of its default with one wrong field.
std::vector<Document> wrong_values(const ArgumentSpec& spec) {
  std::vector<Document> values;
  for (const std::string& text : wrong_values(spec.type)) values.push_back(json(text));
  const Value given = spec.default_value.root();
  const Value row = given.is_array() ? given.at(0) : given;
  if (!row.is_object()) return values;
  for (const Value field : row) {
    for (const Document& wrong : {Document(), json("0"), json("-1"), json(R"("")"), json("[{}]")}) {
      const Document changed = with_field(row, {field.key()}, wrong.root());
      values.push_back(given.is_array() ? json(concat('[', to_json(changed.root()), ']')) : changed);
    }
  }
  return values;
}

/// Returns a different value of the same type as JSON, or an empty string for a list or a table.
std::string other_value(Value now) {
  if (now.kind() == SCORIA_BOOLEAN) return now.boolean() == true ? "false" : "true";
  if (now.kind() == SCORIA_NUMBER) return now.number() == 2.0 ? "3" : "2";
  if (now.kind() != SCORIA_STRING) return "";
  if (now.text() == "binpack") return R"("spread")";
  return json_string(now.text() == "spread" ? "binpack" : concat(now.text(), "2"));
}

/// The arguments with every change that the plugin accepts, out of one for each.
Document other_arguments(const PluginUnderTest& tested) {
  Document arguments = tested.inputs().entry.arguments;
  for (const ArgumentSpec& spec : tested.library().description().arguments) {
    const Value now = arguments.root()[spec.name] ? arguments.root()[spec.name] : spec.default_value.root();
    const std::string other = other_value(now);
    if (other.empty()) continue;
    try {
      Document changed = with_field(arguments.root(), {spec.name}, json(other).root());
      const VerifyCluster candidate(tested, changed);
      arguments = std::move(changed);
    } catch (const Unloadable&) {
      // That argument stays as it is.
    }
  }
  return arguments;
}

Transcript usual_play(const PluginUnderTest& tested) {
  VerifyCluster fixture(tested);
  fixture.populate();
  Transcript transcript;
  transcript.play(fixture);
  return transcript;
}

std::string check_load(PluginUnderTest& tested) {
  VerifyCluster fixture(tested);
  // A mistake in the samples then comes out before any check depends on them.
  if (!tested.inputs().samples.empty()) fixture.simulation().load(tested.inputs().samples);
  const PluginDescription& description = tested.library().description();
  return concat(trim(concat(description.id, ' ', description.version)), " offers ", listed(tested.hooks()));
}

std::string check_abi_versions(PluginUnderTest& tested) {
  for (const uint32_t major : {0U, SCORIA_ABI_MAJOR + 1U, UINT32_MAX}) {
    if (enter_as(tested, major, 0) != nullptr)
      fail("scoria_plugin_entry must return NULL for ABI major ", major);
  }
  for (const uint32_t minor : {0U, SCORIA_ABI_MINOR + 1U, UINT32_MAX}) {
    const scoria_plugin* plugin = enter_as(tested, SCORIA_ABI_MAJOR, minor);
    if (plugin == nullptr || plugin->abi_major != SCORIA_ABI_MAJOR ||
        text(plugin->id) != tested.library().description().id)
      fail("scoria_plugin_entry must serve a host of ABI ", SCORIA_ABI_MAJOR, '.', minor, " too");
  }
  return concat("it serves every minor of major ", SCORIA_ABI_MAJOR, ", and no other major");
}

std::string check_unknown_extensions(PluginUnderTest& tested) {
  LoneInstance lone(tested.inputs().entry);
  const auto expect_none = [&](std::string_view id) {
    if (lone.instance.offers(id)) fail("extension must return NULL for the id \"", id, '"');
  };
  expect_none("");
  expect_none("com.example.unknown/1");
  for (const std::string& id : tested.hooks()) {
    const std::string longer = id + "000";
    expect_none(longer);
    // An id is not terminated, so these two are followed by letters that are no part of them.
    expect_none(std::string_view(id).substr(0, id.size() - 1));
    if (!lone.instance.offers(std::string_view(longer).substr(0, id.size())))
      fail("extension does not know the id \"", id, "\" unless a NUL follows it");
  }
  return "each gives NULL";
}

std::string check_struct_sizes(PluginUnderTest& tested) {
  const scoria_plugin& plugin = tested.library().plugin();
  EXPECT_SIZE(scoria_plugin, &plugin, extension);
  for (const scoria_argument* argument : std::span(plugin.arguments, plugin.argument_count))
    EXPECT_SIZE(scoria_argument, argument, default_json);
  LoneInstance lone(tested.inputs().entry);
  expect_hook_sizes(lone.instance);
  return "every table states a sound size";
}

#undef EXPECT_SIZE

std::string check_longer_structs(PluginUnderTest& tested) {
  const Transcript usual = usual_play(tested);
  tested.monitor().plays_later_host = true;
  set_case("the longer structs of a later host");
  usual.expect_same(usual_play(tested), "then");
  return hooks_reached(tested);
}

std::string check_bad_arguments(PluginUnderTest& tested) {
  size_t refused = 0;
  size_t accepted = 0;
  for (const ArgumentSpec& spec : tested.library().description().arguments) {
    for (const Document& value : wrong_values(spec)) {
      set_case(concat(spec.name, " = ", abridged(to_json(value.root()))));
      try {
        VerifyCluster fixture(tested,
                              with_field(tested.inputs().entry.arguments.root(), {spec.name}, value.root()));
        fixture.populate(few_nodes, few_pods);
        Transcript().schedule(fixture);
        ++accepted;
      } catch (const Unloadable&) {
        ++refused;
      }
      tested.monitor().expect_no_fault();
    }
  }
  if (refused + accepted == 0) skip("it describes no argument");
  return concat("it refused ", refused, " values, and ran with ", accepted);
}

std::string check_create_destroy(PluginUnderTest& tested) {
  constexpr uint64_t rounds = 12;
  for (uint64_t round = 0; round < rounds; ++round) {
    set_case(concat("instance ", round + 1, " of ", rounds));
    VerifyCluster fixture(tested, tested.inputs().entry.arguments, round);
    if (round % 3 > 0) fixture.populate(few_nodes, few_pods);
    if (round % 3 > 1) Transcript().schedule(fixture);
  }
  return concat(rounds, " instances: unused, with waiting pods, and after scheduling");
}

std::string check_two_instances(PluginUnderTest& tested) {
  const Transcript alone = usual_play(tested);
  const Document arguments = other_arguments(tested);
  set_case("a second instance, as during a reload");
  for (const bool other_stays : {true, false}) {
    VerifyCluster fixture(tested);
    auto other = std::make_unique<VerifyCluster>(tested, arguments, 1);
    fixture.add_nodes(VerifyCluster::usual_nodes);
    other->populate();
    fixture.add_work(VerifyCluster::usual_pods);
    Transcript().schedule(*other);
    if (!other_stays) other.reset();
    Transcript beside;
    beside.play(fixture);
    alone.expect_same(beside, "then");
  }
  return hooks_reached(tested);
}

}  // namespace

std::vector<Check> protocol_checks() {
  return {loading("load", check_load, "architecture"),
          loading("abi-versions", check_abi_versions),
          loading("unknown-extensions", check_unknown_extensions),
          loading("struct-sizes", check_struct_sizes),
          loading("longer-structs", check_longer_structs),
          loading("bad-arguments", check_bad_arguments),
          loading("create-destroy", check_create_destroy),
          loading("two-instances", check_two_instances)};
}

}  // namespace scoria::host::verify
