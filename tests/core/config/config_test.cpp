#include "core/config/config.hpp"

#include <gmock/gmock.h>

#include "base/input_error.hpp"
#include "base/json/writer.hpp"
#include "base/nearest_name.hpp"
#include "core/config/config_text.hpp"
#include "scoria/duration.hpp"
#include "scratch_folder.hpp"

namespace scoria::host {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

std::vector<std::string> names_of(const std::vector<PluginEntry>& entries) {
  std::vector<std::string> names(entries.size());
  std::ranges::transform(entries, names.begin(), &PluginEntry::name);
  return names;
}

template <typename Work>
std::string error_from(const Work& work) {
  try {
    work();
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

std::string error_in(std::string_view toml) {
  return error_from([toml] { parse_config(toml, "f.toml"); });
}

auto fields_of(const Settings& s) {
  const Actions& a = s.actions;
  return std::tuple(s.names, std::vector{a.enqueue, a.allocate, a.backfill, a.preempt, a.reclaim},
                    s.default_queue, s.autoscaling, s.node_selector, s.trial,
                    std::vector{s.owner_wait, s.hold_timeout, s.admission_timeout, s.starvation_timeout,
                                s.gang_timeout, s.eviction_budget, s.cache_bytes});
}

TEST(Config, TheBuiltInFileStatesTheDefaultsOfAnEmptyTable) {
  const Config empty = parse_config("[scheduler]", "f.toml");
  EXPECT_EQ(fields_of(load_config({}).settings), fields_of(empty.settings));
  EXPECT_TRUE(empty.plugins.empty());
  EXPECT_TRUE(empty.devices.empty());
}

TEST(Config, ReadsEverySchedulerKey) {
  const Config config = parse_config(R"([scheduler]
    names = ["mine"]
    actions = ["reclaim", "allocate"]
    plugin_dirs = ["near", "/opt/far"]
    default_queue = "rest"
    autoscaling = true
    node_selector = ["example.com/pool=gpu", "spare="]
    trial = true
    owner_wait = "250ms"
    hold_timeout = "90s"
    admission_timeout = "1h30m"
    starvation_timeout = "0s"
    gang_timeout = "5m"
    eviction_budget = 7
    cache_mib = 4096)",
                                     "/etc/scoria/f.toml");
  const Settings expected{.names = {"mine"},
                          .actions = {.enqueue = false, .backfill = false, .preempt = false},
                          .default_queue = "rest",
                          .autoscaling = true,
                          .node_selector = {{"example.com/pool", "gpu"}, {"spare", ""}},
                          .trial = true,
                          .owner_wait = 250,
                          .hold_timeout = 90'000,
                          .admission_timeout = 5'400'000,
                          .starvation_timeout = 0,
                          .gang_timeout = 300'000,
                          .eviction_budget = 7,
                          .cache_bytes = 4'294'967'296};
  EXPECT_EQ(fields_of(config.settings), fields_of(expected));
  EXPECT_THAT(config.plugin_dirs, ElementsAre("/etc/scoria/near", "/opt/far"));
}

TEST(Config, ReadsEntriesWithTheLinesOfTheirArguments) {
  const Config config = parse_config(R"([[device]]
    path = "lib/npu.so"
    weight = 0
    [device.args]
    factor = 1.25
    models = [{ name = "a", sizes = [1, 0x10], on = true }])",
                                     "etc/f.toml");
  const PluginEntry& entry = config.devices.at(0);
  EXPECT_EQ(entry.name, "npu");
  EXPECT_EQ(entry.path, "etc/lib/npu.so");
  EXPECT_EQ(entry.weight, 0);
  EXPECT_EQ(to_json(entry.arguments.root()),
            R"({"factor":1.25,"models":[{"name":"a","on":true,"sizes":[1,16]}]})");
  EXPECT_EQ(entry.place_of("models"), "etc/f.toml:6");
  EXPECT_EQ(entry.place_of("absent"), "etc/f.toml:1");
}

TEST(Config, TakesAByteOrderMarkAndWindowsLineEnds) {
  EXPECT_THAT(names_of(parse_config("\xEF\xBB\xBF[[plugin]]\r\nname = \"gang\"\r\n", "f.toml").plugins),
              ElementsAre("gang"));
  EXPECT_THAT(error_in("\xEF\xBB\xBF# note\r\n\r\nx = 1\r\n"), StartsWith("f.toml:3: unknown key"));
}

TEST(Config, NamesTheLineAndTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"[schedular]", R"(1: unknown key "schedular" at the top level; did you mean "scheduler"?)"},
      {"[[plugins]]", R"(1: unknown key "plugins" at the top level; did you mean "plugin"?)"},
      {"[scheduler]\ncache = 1", R"(2: unknown key "cache" in [scheduler]; did you mean "cache_mib"?)"},
      {"[scheduler]\nslow = true", R"(2: unknown key "slow")"},
      {"[scheduler]\nactions = [\n'enqueue',\n'alocate']",
       R"(4: unknown action "alocate"; did you mean "allocate"?)"},
      {"[scheduler]\nactions = 'enqueue'", R"(2: actions must be a list, not the string "enqueue")"},
      {"[scheduler]\nactions = ['enqueue', 'enqueue']", R"(2: "enqueue" is listed twice in actions)"},
      {"[scheduler]\nnames = []", "2: names must list at least one"},
      {"[scheduler]\nnames = [1]", "2: an item of names must be a string, not 1"},
      {"[scheduler]\ndefault_queue = ''", "2: default_queue must not be empty"},
      {"[scheduler]\nautoscaling = 1", "2: autoscaling must be true or false, not 1"},
      {"[scheduler]\nnode_selector = ['a:b']", R"(2: "a:b" in node_selector is not one label)"},
      {"[scheduler]\nnode_selector = ['a=b,c=d']", R"(2: "a=b,c=d" in node_selector is not one label)"},
      {"[scheduler]\nowner_wait = 5", "2: owner_wait must be a duration"},
      {"[scheduler]\ncache_mib = 0", "2: cache_mib must be an integer from 1 to 1048576, not 0"},
      {"scheduler = 1", "1: scheduler must be a table, not 1"},
      {"[plugin]\nname = 'a'", "1: write each plugin under [[plugin]]"},
      {"plugin = ['a']", "1: an item of plugin must be a table"},
      {"[[plugin]]\nweight = 1", "1: [[plugin]] needs a name or a path"},
      {"[[plugin]]\nname = '../a'", R"(1: the name "../a" has a slash)"},
      {"[[plugin]]\nname = 'a'\nweight = 1001", "3: weight must be an integer from 0 to 1000, not 1001"},
      {"[[plugin]]\nname = 'a'\nweight = 2.0", "3: weight must be an integer from 0 to 1000, not 2.0"},
      {"[[device]]\nname = 'a'\narguments = {}",
       R"(3: unknown key "arguments" in [[device]]; did you mean "args"?)"},
      {"[[plugin]]\nname = 'a'\nargs = 1", "3: args must be a table, not 1"},
      {"[[plugin]]\nname = 'a'\nargs = {x = nan}", "3: x must be a string, finite number"},
      {"[[plugin]]\nname = 'a'\nargs = {x = 2024-01-01}", "3: x must be a string, finite number"},
      {"[[plugin]]\nname = 'a'\n[[device]]\nname = 'a'", R"(3: "a" is listed twice; it is also at f.toml:1)"},
      {"extends = 'default'\n[[plugin]]\nname = 'nvidia'\nenabled = false",
       R"(2: "nvidia" is not a [[plugin]])"},
      {"\nextends = 'absent.toml'", "2: cannot read absent.toml: No such file or directory"},
      {"[scheduler]\nextends = 'default'", "2: extends must come first in the file"},
      {"\nactions: enqueue", "2: not valid TOML: "},
      {"\xFF\xFE#", "1: the file is in UTF-16"},
      {"# nothing\n", "1: the file sets nothing"},
      {std::string(10'001, '.'), " the file has over 10000 dots"},
  };
  for (const auto& [toml, message] : cases) EXPECT_THAT(error_in(toml), StartsWith("f.toml:" + message));
}

TEST(Config, RefusesWhatIsNoSmallFile) {
  const test::ScratchFolder folder;
  EXPECT_THAT(error_from([&] { load_config(folder.path()); }), HasSubstr("Is a directory"));
  const auto large = folder.write("large.toml", std::string(2 << 20, '\n'));
  EXPECT_THAT(error_from([&] { load_config(large); }), HasSubstr("larger than 1 MiB"));
}

TEST(Extends, ReplacesInPlaceAddsAndRemoves) {
  const test::ScratchFolder folder;
  folder.write("base/base.toml", R"(
    scheduler = { names = ["base"], autoscaling = true, plugin_dirs = ["lib"] }
    plugin = [{ name = "a", weight = 5, args = { x = 1 } }, { name = "b" }, { name = "c" }])");
  const Config config = load_config(folder.write("top.toml", R"(
    extends = "base/base.toml"
    scheduler = { names = ["top"] }
    plugin = [{ name = "d" }, { name = "b", enabled = false }, { name = "a" }, { name = "e", enabled = false }])"));

  EXPECT_THAT(names_of(config.plugins), ElementsAre("a", "c", "d"));
  EXPECT_THAT(names_of(config.disabled), ElementsAre("e"));
  EXPECT_EQ(config.plugins[0].weight, 1);
  EXPECT_FALSE(config.plugins[0].arguments.root());
  EXPECT_THAT(config.settings.names, ElementsAre("top"));
  EXPECT_TRUE(config.settings.autoscaling);
  EXPECT_THAT(config.plugin_dirs, ElementsAre(folder.path() / "base/lib"));
  EXPECT_THAT(config.files, ElementsAre(folder.path() / "base/base.toml"));
}

TEST(Extends, DefaultIsTheBuiltInFile) {
  const Config config = parse_config("extends = 'default'", "f.toml");
  EXPECT_EQ(names_of(config.plugins), names_of(load_config("conf/scoria.toml").plugins));
  EXPECT_THAT(names_of(config.devices), testing::Contains("nvidia"));
}

TEST(Extends, RefusesALoopHoweverItIsSpelled) {
  const test::ScratchFolder folder;
  const auto inner = folder.write("sub/b.toml", "\nextends = '../link.toml'");
  const auto outer = folder.write("a.toml", "extends = 'sub/b.toml'");
  std::filesystem::create_symlink(outer, folder.path() / "link.toml");
  EXPECT_THAT(error_from([&] { load_config(outer); }),
              StartsWith(inner.string() + ":2: extends makes a loop"));
}

TEST(Duration, ReadsGoSpellings) {
  EXPECT_EQ(parse_duration("0"), 0);
  EXPECT_EQ(parse_duration("1.5s"), 1'500);
  EXPECT_EQ(parse_duration("1h2m3s4ms"), 3'723'004);
  for (const char* bad :
       {"", "5", "s", "-1s", "1m-1s", "1d", "1 s", "1e3s", "infs", "nans", "1m5", "9000h"}) {
    EXPECT_EQ(parse_duration(bad), std::nullopt) << bad;
  }
}

TEST(NearestName, CopesWithSwapsCaseAndShortenings) {
  const std::vector<std::string_view> valid = {"drf", "gang", "binpack", "network-topology-aware"};
  EXPECT_EQ(suggestion("gnag", valid), R"(; did you mean "gang"?)");
  EXPECT_EQ(suggestion("DRF", valid), R"(; did you mean "drf"?)");
  EXPECT_EQ(suggestion("topology", valid), R"(; did you mean "network-topology-aware"?)");
  EXPECT_EQ(suggestion("gang", {}), "");
  for (const char* far : {"", "g", "dra-claims", "spread", "work"})
    EXPECT_EQ(suggestion(far, valid), "") << far;
}

TEST(PortableText, ReadsBackAsTheSameConfigurationWithoutFolders) {
  const Config config = parse_config(R"(extends = "default"
[scheduler]
names = ["a\"b", "\u007F"]
actions = ["allocate", "reclaim"]
plugin_dirs = ["/private"]
node_selector = ["pool=gpu"]
hold_timeout = "1.5s"
maintenance = ["rack=1 23:00/01:30, 2026-05-01T00:00:00+02:00/2026-05-02T00:00:00Z"]
cache_mib = 7
[[plugin]]
path = "/private/own.so"
weight = 3
args = { "a.b" = [1, 2.5, true, "x\ny"], inner = { key = "v" } }
)",
                                     "test.toml");
  const std::string text = portable_text(config);
  const Config copy = parse_config(text, "copy.toml");
  EXPECT_EQ(portable_text(copy), text);
  EXPECT_THAT(text, testing::Not(HasSubstr("/private")));
  EXPECT_EQ(copy.settings.names, config.settings.names);
  EXPECT_EQ(std::pair(copy.settings.actions.preempt, copy.settings.actions.reclaim), std::pair(false, true));
  EXPECT_EQ(copy.settings.node_selector, config.settings.node_selector);
  EXPECT_EQ(copy.settings.hold_timeout, 1500);
  EXPECT_EQ(copy.settings.maintenance.at(0).windows, config.settings.maintenance.at(0).windows);
  EXPECT_EQ(copy.settings.cache_bytes, 7 << 20);
  EXPECT_EQ(names_of(copy.plugins), names_of(config.plugins));
  EXPECT_EQ(names_of(copy.devices), names_of(config.devices));
  EXPECT_EQ(copy.plugins.back().weight, 3);
  EXPECT_TRUE(same_value(copy.plugins.back().arguments.root(), config.plugins.back().arguments.root()));
}

}  // namespace
}  // namespace scoria::host
