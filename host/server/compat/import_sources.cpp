#include "server/compat/import_sources.hpp"

#include <filesystem>

namespace scoria::host::migrate {
namespace {

/// This word stands for the kind of a file that has none.
constexpr std::string_view bare_kind = "configuration";
constexpr std::string_view profile_kind = "KubeSchedulerConfiguration";

size_t count_values(Value value) {
  size_t count = 1;
  for (const Value child : value) count += count_values(child);
  return count;
}

/// Settings are looked up one by one.
void check_size(Value value, const Place& place) {
  constexpr size_t most_values = 10'000;
  if (count_values(value) > most_values) place.fail(concat("it has over ", most_values, " values"));
}

void add_file(SourceFile file, ImportSources& sources) {
  const Value root = file.manifest.root();
  check_size(root, file.place());
  if (file.manifest.kind == profile_kind) {
    sources.profiles.push_back(std::move(file));
  } else if (root["actions"] || root["tiers"] || file.name.ends_with(".conf")) {
    sources.volcano_confs.push_back(std::move(file));
  } else {
    sources.device_files.push_back(std::move(file));
  }
}

/// Other keys are not parsed, since they need not be YAML.
bool holds_settings(Value entry) {
  const std::string_view content = entry.text();
  const auto has = [content](std::string_view word) { return content.find(word) != std::string_view::npos; };
  return entry.key() == "device-config.yaml" || entry.key() == "volcano-scheduler.conf" ||
         has(profile_kind) || (has("actions") && has("tiers") && has("plugins"));
}

bool add_config_map(const Manifest& map, ImportSources& sources) {
  const std::string name(map.root()["metadata"]["name"].text());
  std::vector<Manifest> files;
  for (const Value entry : as_object(map.root()["data"])) {
    if (!holds_settings(entry)) continue;
    const size_t first = files.size();
    parse_manifests(concat("ConfigMap ", name, ", ", entry.key()), std::string(as_string(entry)), files,
                    bare_kind);
    if (files.size() == first) Place(map, entry).fail(concat(entry.key(), " is empty"));
    for (size_t i = first; i < files.size(); ++i)
      add_file({files[i], std::string(entry.key()), name}, sources);
  }
  return !files.empty();
}

/// A shell's script is cut at its blanks.
std::vector<Word> words_of(Value container, const Place& place) {
  std::vector<Word> words;
  bool script = false;
  for (const Value list : {container["command"], container["args"]}) {
    for (const Value item : as_list(list)) {
      std::string line(item.text());
      if (script) {
        std::ranges::replace_if(
            line, [](char next) { return next == '\n' || next == '\t' || next == '\\'; }, ' ');
        std::erase_if(line, [](char next) { return next == '"' || next == '\''; });
        for (const std::string_view word : split(line, ' ')) {
          if (!word.empty()) words.push_back({std::string(word), place.at(item)});
        }
      } else if (words.size() == 1 && words[0].text.ends_with("sh") && line.starts_with('-') &&
                 line.ends_with('c')) {
        script = true;
      } else {
        words.push_back({std::move(line), place.at(item)});
      }
    }
  }
  return words;
}

class Container {
 public:
  Container(const Manifest& workload, Value spec) : spec_(spec), place_(workload, spec) {
    check_size(spec, place_);
    words_ = words_of(spec, place_);
  }

  bool runs(std::string_view program) const {
    return spec_["image"].text().find(program) != std::string_view::npos ||
           std::ranges::any_of(words_, [program](const Word& word) {
             return !word.text.starts_with('-') && word.text.ends_with(program);
           });
  }

  bool has_flag(std::string_view name) const {
    return std::ranges::any_of(words_, [name](const Word& word) { return flag_name(word.text) == name; });
  }

  void store(std::optional<Program>& program, std::string_view title) const {
    if (program) place_.fail(concat("this is a second ", title, "; import one at a time"));
    program = Program{.flags = read_flags(words_)};
    for (const Value variable : as_object_list(spec_["env"])) {
      // A variable with valueFrom tells the pod about itself.
      if (!variable["value"]) continue;
      program->environment.add(std::string(variable["name"].text()), variable["value"], place_.at(variable));
    }
  }

 private:
  Value spec_;
  Place place_;
  std::vector<Word> words_;
};

bool add_workload(const Manifest& workload, ImportSources& sources) {
  std::vector<Container> containers;
  for (const Value spec : as_object_list(workload.root()["spec"]["template"]["spec"]["containers"])) {
    containers.emplace_back(workload, spec);
  }
  const auto is_volcano = [](const Container& container) {
    return container.runs("vc-scheduler") ||
           (container.has_flag("--scheduler-conf") && !container.runs("agent-scheduler"));
  };
  const auto is_hami = [](const Container& container) {
    return container.has_flag("--http-bind") || container.has_flag("--device-config-file") ||
           container.has_flag("--gpu-scheduler-policy") || container.has_flag("--node-scheduler-policy");
  };
  if (const auto found = std::ranges::find_if(containers, is_volcano); found != containers.end()) {
    found->store(sources.volcano, "vc-scheduler");
    return true;
  }
  const auto extender = std::ranges::find_if(containers, is_hami);
  if (extender == containers.end()) return false;
  extender->store(sources.hami, "scheduler of HAMi");
  for (const Container& container : containers) {
    if (container.runs("kube-scheduler")) container.store(sources.kube_scheduler, "kube-scheduler");
  }
  return true;
}

bool add_object(const Manifest& object, const std::string& path, ImportSources& sources) {
  if (object.kind == "ConfigMap") return add_config_map(object, sources);
  if (object.kind == "Deployment" || object.kind == "StatefulSet") return add_workload(object, sources);
  if (object.kind != bare_kind && object.kind != profile_kind) return false;
  add_file({.manifest = object, .name = std::filesystem::path(path).filename()}, sources);
  return true;
}

void add_objects(const std::vector<Manifest>& objects, const std::string& path, ImportSources& sources) {
  for (const Manifest& object : objects) {
    try {
      if (!add_object(object, path, sources)) ++sources.skipped[std::string(object.kind)];
    } catch (const FieldError& error) {
      object.fail(error, Scope::AsWritten);
    }
  }
}

}  // namespace

void ImportSources::read(const std::string& path) {
  std::vector<Manifest> objects;
  read_manifests(path, objects, bare_kind);
  // A failed export must not pass for a scheduler with its defaults.
  if (objects.empty()) Place().fail(concat(path == "-" ? "standard input" : path, ":1: it is empty"));
  add_objects(objects, path, *this);
}

void ImportSources::parse(const std::string& name, std::string contents) {
  std::vector<Manifest> objects;
  parse_manifests(name, std::move(contents), objects);
  add_objects(objects, name, *this);
}

bool ImportSources::empty() const {
  return volcano_confs.empty() && device_files.empty() && profiles.empty() && !volcano && !hami;
}

}  // namespace scoria::host::migrate
