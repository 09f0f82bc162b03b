// The CEL subset, through the plugin: a pod is bound exactly if its selector is true of the one device.
#include "core/engine/manifests.hpp"
#include "plugins/dra/manifests.hpp"

namespace scoria::host {
namespace {

class Selectors : public testing::Test {
 protected:
  Selectors() {
    cluster.apply(node_yaml("a", "pods: 1000") + device_class_yaml("gpu.example.com") +
                  slice_yaml("a", "gpu.example.com", devices({R"(
        attributes: {productName: {string: NVIDIA A100-SXM4}, index: {int: 3}, healthy: {bool: true},
                     driverVersion: {version: 550.54.15}, pci.example.com/root: {string: "é0"}},
        capacity: {memory: {value: 40Gi}})"})));
  }

  /// "true", "false", or the reason to wait. `a` and `c` stand for the driver's attributes and capacities.
  std::string result_of(std::string_view expression) {
    return verbatim(concat("cel.bind(a, device.attributes['gpu.example.com'], ",
                           "cel.bind(c, device.capacity['gpu.example.com'], ", expression, "))"));
  }

  std::string verbatim(std::string_view expression) {
    const std::string name = concat("p", ++serial);
    given(cluster,
          claim_yaml(name, exactly("r", "gpu.example.com", "adminAccess: true, " + selecting(expression))) +
              pod_yaml(name, "", "", claiming({name})));
    const PodOutcome outcome = cluster.result(name);
    cluster.remove_pod(name);
    if (!outcome.node.empty()) return "true";
    return outcome.reason.ends_with("without devices for its claims") ? "false" : outcome.reason;
  }

  TestCluster cluster{config_with({"dra"})};
  int serial = 0;
};

TEST_F(Selectors, TheseAreTrueAndTheirNegationsFalse) {
  for (const std::string_view expression : {
           "device.driver == \"gpu.example.com\" &&\n device.attributes['gpu.example.com'].index == 3 // "
           "Why.\n",
           "a.productName.lowerAscii().matches('^.*a100.*$')",
           R"(a.productName.matches(r'A\d+') && !a.productName.matches('^A100'))",
           "a.productName.startsWith('NV') && a.productName.endsWith('4') && a.productName.contains('0-S')",
           "'aZé'.upperAscii() == 'AZé' && '''it's''' == 'it\\'s' && 'a' < 'b'",
           "size(device.attributes['pci.example.com'].root) == 2 && a.size() == 4 && [1, 2,].size() == 2",
           "a.healthy && a['index'] in [1, 3] && !(a.index in [2]) && a.index != '3' && !(a.index == '3')",
           "a.index > 2 && a.index >= 3 && a.index < 4 && a.index <= 3 && false < true",
           "1 + a.index * 2 - 0x10 / 8 == 5 && -7 % 3 == -1 && 10 - 3 - 2 == 5",
           "int('12') == 12 && string(a.index) == '3' && string(true) == 'true'",
           "'index' in a && has(a.index) && !has(a.other) && !has(device.attributes['other'].index)",
           "'pci.example.com' in device.attributes && !('other' in device.attributes)",
           "(a.index == 3 ? 'x' : a.other) == 'x' && (false ? 1 : true ? 2 : 3) == 2",
           "true || false && false",
           "a.?index.orValue(0) == 3 && a.?other.orValue('x') == 'x' && a[?'index'].orValue(a.other) == 3",
           "a.?index.hasValue() && !a.?other.hasValue() && a.?other.or(a.?index).value() == 3",
           "a.?index == optional.of(3) && a.?index != optional.of(4) && a.?other == optional.none()",
           "a.?index != optional.none() && c.?memory.orValue(quantity('0')).isGreaterThan(quantity('1Gi'))",
           "device.attributes[?'pci.example.com'].root.hasValue() && !has(device.attributes[?'x'].root)",
           "[1, 3].exists(x, x == a.index) && ![1, 2].exists(x, x == a.index) && ![].exists(x, true)",
           "[1, 2].all(x, [3, 4].all(a, x < a)) && ![1, 3].all(x, x < a.index) && [].all(x, false)",
           "a.exists(name, name.startsWith('prod')) && device.attributes.all(domain, "
           "domain.endsWith('.com'))",
           "['other', 'healthy'].exists(name, a[name]) && ![0, 1].all(x, 1 / x == 0)",
           "!device.allowMultipleAllocations",
           "a.other == 1 || true",
           "!(a.other == 1 && false)",
           "cel.bind(a, a.index, cel.bind(unused, c.other, a == 3))",
           "c.memory.compareTo(quantity('40960Mi')) == 0 && c.memory == quantity('42949672960')",
           "c.memory.isGreaterThan(quantity('40G')) && c.memory.isLessThan(quantity('40.001Gi'))",
           "quantity('1e3') == quantity('1k') && quantity('0.1n') == quantity('1n') && quantity('.5') == "
           "quantity('500m')",
           "quantity('1').sub(2).add(quantity('1u')) == quantity('-999999u') && quantity('8Ei') != "
           "quantity('7Ei')",
           "isQuantity('1Ki') && !isQuantity('1KiB') && !isQuantity('') && !isQuantity('1.2.3') && "
           "!isQuantity('1K')",
           "a.driverVersion.compareTo(semver('550.9.0')) == 1 && a.driverVersion.minor() == 54",
           "a.driverVersion.major() == 550 && a.driverVersion.patch() == 15 && a.driverVersion == "
           "semver('550.54.15+x')",
           "semver('1.0.0-rc.1').isLessThan(semver('1.0.0')) && "
           "semver('1.0.0-a.10').isGreaterThan(semver('1.0.0-a.9'))",
           "semver('1.0.0-9').isLessThan(semver('1.0.0-a')) && "
           "semver('1.0.0-a').isLessThan(semver('1.0.0-a.1'))",
           "isSemver('1.2.3') && !isSemver('1.2') && !isSemver('v1.2.3') && !isSemver('1.02.3') && "
           "!isSemver('1.2.3-')",
       }) {
    EXPECT_EQ(result_of(expression), "true") << expression;
    EXPECT_EQ(result_of(concat("!(", expression, ")")), "false") << expression;
  }
}

TEST_F(Selectors, AnErrorIsTheReasonToWait) {
  for (const auto& [expression, words] : std::initializer_list<std::pair<std::string_view, std::string_view>>{
           {"a.other == 1 || false", "no such key: other"},
           {"device.capacity['other'].memory == c.memory", "no such key: memory"},
           {"a.index", "the result is no boolean"},
           {"a.index && true", "unsupported types for && or ||"},
           {"a.index > 'x'", "unsupported types for >"},
           {"a.driverVersion == '550.54.15'", "unsupported types for =="},
           {"a.index.matches('3')", "unsupported types for .matches"},
           {"a.?other.value()", "an optional has no value"},
           {"a.index.orValue(true)", "unsupported types for .orValue"},
           {"a.index.all(x, true)", "unsupported types for .all"},
           {"['other', 'index'].exists(name, a[name] == 0)", "no such key: other"},
           {"a.index / 0 == 1", "division by zero"},
           {"9223372036854775807 + a.index > 0", "integer overflow"},
           {"c.memory == quantity('1e99')", "cannot read \"1e99\""},
       }) {
    EXPECT_THAT(result_of(expression),
                HasSubstr(concat("a selector that fails on a device of gpu.example.com (", words, ")")));
  }
}

TEST_F(Selectors, ALoopCostsItsBodyInEachRound) {
  EXPECT_EQ(result_of("a.all(x, [1, 2].all(y, x != 'none'))"), "true");
  EXPECT_THAT(result_of("a.all(x, c.all(y, x != y))"), HasSubstr("past the limit of 2048 steps"));
  std::string numbers;
  for (int i = 0; i < 50; ++i) numbers += concat(i, ",");
  EXPECT_THAT(result_of(concat("cel.bind(n, [", numbers, "], n.all(x, x in n))")),
              HasSubstr("past the limit of 2048 steps"));
}

TEST_F(Selectors, WhatIsOutsideTheSubsetIsNamed) {
  std::string long_chain = "false";
  std::string long_sum = "0";
  for (int i = 0; i < 500; ++i) {
    long_chain += " || 1 == 2";
    long_sum += " + 1";
  }
  EXPECT_EQ(verbatim(long_chain + " || true"), "true");
  for (const auto& [expression, words] : std::initializer_list<std::pair<std::string, std::string_view>>{
           {"[1].filter(x, x == 1)", "an unsupported call of .filter at character 5"},
           {"true || isURL('x')", "an unsupported call of isURL at character 9"},
           {"device.attributes['d'].x.includes(1)", "an unsupported call of .includes at character 26"},
           {"[1].all(x, true) && x == 1", "the unknown name x"},
           {"cel.bind(d, device.capacity, d.all(w, d.all(x, d.all(y, d.all(z, true)))))",
            "loops of more than 1000000 steps"},
           {"device.name", "an unexpected \"name\""},
           {"1.5 > 1", "a number that is no 64-bit integer"},
           {"node == 1", "the unknown name node"},
           {"'x'.matches(device.driver)", "a pattern that is no string literal"},
           {"'x'.matches('(')", "a malformed or very large pattern"},
           {"'x", "an unfinished string"},
           {"", "an unexpected end"},
           {std::string(5000, '(') + "true" + std::string(5000, ')'), "more than 64 levels of nesting"},
           {std::string(5000, '!') + "true", "more than 64 levels of nesting"},
           {long_sum + " > 0", "more than 64 levels of nesting"},
           {std::string(11000, ' ') + "true", "too much text"},
       }) {
    EXPECT_THAT(verbatim(expression), HasSubstr(concat("has a selector outside the supported CEL (", words)));
  }
}

}  // namespace
}  // namespace scoria::host
