#include "k8s/objects/manifests.hpp"

#include <gmock/gmock.h>

#include <filesystem>

#include "base/input_error.hpp"
#include "base/json/writer.hpp"
#include "k8s/objects/object_reader.hpp"
#include "scratch_folder.hpp"

namespace scoria::host {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

std::vector<Manifest> parsed(std::string contents) {
  std::vector<Manifest> manifests;
  parse_manifests("in", std::move(contents), manifests);
  return manifests;
}

std::vector<std::string> titles(const std::vector<Manifest>& manifests) {
  std::vector<std::string> result;
  result.reserve(manifests.size());
  for (const Manifest& manifest : manifests)
    result.push_back(object_title(manifest.kind, manifest.root(), Scope::AsWritten));
  return result;
}

/// Member `v` of a YAML document, as JSON.
std::string value_of(std::string_view yaml) {
  return to_json(parsed(concat("kind: X\n", yaml)).at(0).root()["v"]);
}

/// The error of parsing the text and reading its pods.
std::string error_of(std::string contents) {
  ResourceTable resources;
  ObjectReader reader(resources, {});
  std::vector<Change> changes;
  try {
    for (const Manifest& manifest : parsed(std::move(contents))) {
      try {
        if (manifest.kind == "Pod") reader.read(*reader.find("v1", "Pod"), manifest.document, changes);
      } catch (const ObjectError& error) {
        manifest.fail(error.field_error(), Scope::Namespace);
      }
    }
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

TEST(Yaml, TypesScalarsAsKubectlDoes) {
  EXPECT_EQ(value_of("v: [yes, No, on, OFF, y, n, True, ~, null, 'yes', \"1\", tRue]"),
            R"([true,false,true,false,true,false,true,null,null,"yes","1","tRue"])");
  EXPECT_EQ(value_of("v: [010, 0o17, 0x1F, 0b11, 1_000, +5, -0, 09, .5, 1., 1e3, -2.50]"),
            "[8,15,31,3,1000,5,0,9,0.5,1,1000,-2.5]");
  EXPECT_EQ(value_of("v: [1Gi, 500m, 1.2.3, 2026-01-01, '1:20', 1e, 0x, ., +, 1e999, <<]"),
            R"(["1Gi","500m","1.2.3","2026-01-01","1:20","1e","0x",".","+","1e999","<<"])");
  EXPECT_EQ(value_of("v: [!!str 1, !!int '2', ! 3]"), R"(["1",2,"3"])");
  EXPECT_EQ(value_of("v: {1: a, on: b}"), R"({"1":"a","true":"b"})");
  EXPECT_EQ(value_of("v: |\n  1\n"), R"("1\n")");
}

TEST(Yaml, ResolvesAliases) {
  EXPECT_EQ(value_of("a: &a {x: &x [1], z: *x}\nk: &k key\nv: {*k : *a, b: *x}"),
            R"({"key":{"x":[1],"z":[1]},"b":[1]})");
  EXPECT_EQ(value_of("a: &a [&a 1]\nv: [*a, &a 2, *a]"), "[1,2,2]");
}

TEST(Yaml, AppliesAMergeKeyWhereItStands) {
  EXPECT_EQ(value_of("a: &a {p: 1, q: 1}\nb: &b {<<: *a, q: 2, r: 2}\nv: {<<: [{r: 3}, *b], p: 4}"),
            R"({"q":2,"r":3,"p":4})");
  EXPECT_EQ(value_of("v: {p: 1, q: 1, <<: {p: 2, r: 2}, <<: {r: 3}}"), R"({"q":1,"p":2,"r":3})");
  EXPECT_EQ(value_of("v: {<<: {p: 1, <<: {p: 2}}}"), R"({"p":2})");
  EXPECT_EQ(value_of("v: {'<<': {p: 1}}"), R"({"<<":{"p":1}})");
}

TEST(Manifests, ComeInManyForms) {
  const std::string yaml = "kind: A\n---\n# nothing\n---\nkind: B\n...\n---\n";
  std::string utf16 = "\xFF\xFE";
  for (const char letter : yaml) utf16 += {letter, '\0'};
  for (const std::string& form : std::vector<std::string>{
           yaml,
           utf16,
           "\xEF\xBB\xBFkind: A\r\n---\r\nkind: B\r\n",
           "{kind: A}\n---\n{kind: B}",
           "{\"kind\": \"A\"}\n---\n{\"kind\": \"B\"}",
           "\xEF\xBB\xBF {\"kind\":\"A\",\"s\":\"}\\\"\"}{\"kind\":\"B\"}\n",
           R"({"items":[{"kind":"A","big":99999999999999999999999},{"kind":"B"}],"kind":"List"})",
           R"({"note":"items","items" : [ {"kind":"A","items":[1]} , null,
               {"kind":"List","items":[{"kind":"B"}]} ],"kind":"List"} {"kind":"List","items":[]})",
           "kind: List\nitems:\n- kind: A\n- {kind: List, items: [{kind: B}]}\n- {kind: List, items: null}",
       }) {
    EXPECT_THAT(titles(parsed(form)), ElementsAre("A", "B")) << form;
  }
  EXPECT_TRUE(parsed("").empty());
}

TEST(Manifests, TakeTheirKindFromATypedList) {
  const auto manifests =
      parsed(R"({"apiVersion":"v1","kind":"PodList","items":[{"metadata":{"name":"a"}}]})");
  EXPECT_THAT(titles(manifests), ElementsAre("Pod a"));
  EXPECT_EQ(manifests.at(0).api_version, "v1");
}

TEST(Manifests, KeepTheItemsOfWhatIsNoList) {
  EXPECT_EQ(parsed(R"({"kind":"Basket","items":[1,2]})").at(0).root()["items"].size(), 2);
}

TEST(Manifests, RefuseAListThatIsNotWellFormed) {
  for (const char* items : {R"([{"kind":"A"} {"kind":"B"}])", R"([{"kind":"A"},,{"kind":"B"}])", "[{}", "[7]",
                            R"([{"kind":"A"}],"items":[])"}) {
    EXPECT_THROW(parsed(concat(R"({"kind":"List","items":)", items, "}")), InputError) << items;
  }
}

TEST(Manifests, AreReadFromAFolderInNameOrder) {
  const test::ScratchFolder scratch;
  const std::string folder = scratch.path();
  std::vector<Manifest> manifests;
  EXPECT_THROW(read_manifests(folder, manifests), InputError);
  EXPECT_THROW(read_manifests(folder + "/missing.yaml", manifests), InputError);

  scratch.write("c.json", R"({"kind": "C"})");
  scratch.write("a.yml", "kind: A");
  scratch.write("b.yaml", "kind: B");
  scratch.write("notes.txt", "[");
  read_manifests(folder, manifests);
  EXPECT_THAT(titles(manifests), ElementsAre("A", "B", "C"));

  std::filesystem::resize_file(folder + "/a.yml", uintmax_t{3} << 30);
  EXPECT_THAT([&] { read_manifests(folder, manifests); },
              testing::ThrowsMessage<InputError>(HasSubstr("a.yml: it is larger than 2 GiB")));
}

TEST(Errors, NameTheLineOfTheFieldInYaml) {
  EXPECT_EQ(error_of(R"(kind: Other
---
---
kind: Pod
metadata: {name: a, namespace: ml}
spec:
  containers:
  - name: first
  - name: second
    resources:
      limits:
        memory: 1Gi
        cpu: 1K
)"),
            R"(in:13: Pod ml/a: spec.containers[1].resources.limits.cpu: "1K" is not a quantity)");
}

TEST(Errors, NameTheLineOfTheFieldInJson) {
  EXPECT_EQ(error_of(R"({"kind": "Other"}
{"kind": "List", "items": [
  {"kind": "Other", "note": "]}\"", "n": 1},
  {"kind": "Pod", "metadata": {"name": "a"},
   "spec": {"containers": [{}],
     "pri\u006frity": "high"}}]})"),
            R"(in:6: Pod default/a: spec.priority: "high" is not a number)");
}

TEST(Errors, PointAtTheUseOfAnAlias) {
  EXPECT_THAT(
      error_of("kind: Pod\nmetadata: {name: a}\nx: &x {cpu: -1}\nspec:\n  containers: [{}]\n  overhead: *x"),
      "in:6: Pod default/a: spec.overhead.cpu: -1 is not zero or more");
}

TEST(Errors, SayWhatIsWrongWithAFile) {
  std::string many_keys = "kind: X\n";
  for (int i = 0; i < 20; ++i) many_keys += concat("k", i % 19, ": 1\n");
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"kind: X\nspec:\n  a: 1\n  a: 2", "in:4: X: spec.a: this key is given twice"},
      {"kind: X\nv:\n  <<: {b: 1}\n  a: 1\n  a: 2", "in:5: X: v.a: this key is given twice"},
      {"{\"kind\": \"X\", \"a\": 1,\n\"a\": 2}", "in:2: X: a: this key is given twice"},
      {many_keys, "in:21: X: k0: this key is given twice"},
      {"kind: X\n---\nmetadata: {name: a}", "in:3: kind is missing"},
      {"kind: Pod\nmetadata:\n  generateName: a", "in:2: Pod: metadata: name is missing"},
      {"kind: Pod\nmetadata:\n  name: 12",
       "in:3: Pod default/12: metadata.name: 12 is not a string; put it in quotes"},
      {"\n- kind: X", "in:2: a list is not an object"},
      {"kind: X\na: b: c", "in:2: mapping values are not allowed"},
      {"kind: X\n\na: \xFF", "in:3: invalid leading UTF-8 octet"},
      {"kind: X\n[a]: b", "in:2: a key must be a string"},
      {"kind: X\na: *b", "in:2: no anchor &b precedes this alias"},
      {"kind: X\na: &a [*a]", "in:2: the anchor &a contains itself"},
      {"kind: X\n<<: [1]", "in:2: << needs a mapping"},
      {"{\"kind\": \"X\"}\n{\"kind\": \"X\"\n\"a\": 1}", "in:3: invalid JSON: unexpected string literal"},
      {"{\"kind\": \"X\",\n\"a\": [1, 2", "in:2: invalid JSON: unexpected end of input"},
  };
  for (const auto& [contents, error] : cases) EXPECT_THAT(error_of(contents), StartsWith(error));
}

TEST(Manifests, TakeAnyJsonThatTheServerKeeps) {
  const std::string deep = std::string(9000, '[') + std::string(9000, ']');
  const std::string key(70'000, 'k');
  const std::string item = concat(R"({"kind": "X", "n": 1e999, "s": "\ud800", "deep": )", deep, R"(, ")", key,
                                  R"(1": 1, ")", key, R"(2": 2})");
  std::vector<Manifest> manifests;
  parse_manifests("in", concat(item, R"({"kind": "List", "items": [)", item, "]}"), manifests);
  ASSERT_EQ(manifests.size(), 2);
  for (const Manifest& manifest : manifests) {
    EXPECT_EQ(manifest.root()["n"].text(), "1e999");
    EXPECT_EQ(to_json(manifest.root()["deep"]), deep);
    EXPECT_EQ(manifest.root().size(), 6);
  }
}

TEST(Limits, StopNestingAndAliasesThatWouldExhaustMemory) {
  const std::string deep = std::string(5000, '[') + std::string(5000, ']');
  EXPECT_EQ(error_of("a: " + deep), "in:1: values are nested 1024 or more deep");
  EXPECT_THAT(error_of("? " + std::string(70'000, 'k') + "\n: 1"), "in:1: a key is over 64 KiB long");

  std::string doubling = concat("a0: &a0 ", std::string(1000, 'x'), "\n");
  for (int i = 1; i < 60; ++i) doubling += concat("a", i, ": &a", i, " [*a", i - 1, ", *a", i - 1, "]\n");
  EXPECT_THAT(error_of(doubling), HasSubstr("aliases expand to more than 64 MiB"));
}

}  // namespace
}  // namespace scoria::host
