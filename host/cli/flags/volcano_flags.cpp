#include "cli/flags/volcano_flags.hpp"

#include <cstdlib>
#include <set>

#include <spdlog/spdlog.h>

#include "base/input_error.hpp"
#include "k8s/auth/server_url.hpp"
#include "k8s/client/client.hpp"
#include "k8s/client/paths.hpp"
#include "server/compat/import.hpp"
#include "server/compat/import_rules.hpp"

namespace scoria::host {
namespace {

/// `run` has these flags too.
bool is_shared_flag(std::string_view name) {
  return name == "--kubeconfig" ||
         (name.starts_with("--leader-elect") && name != "--leader-elect-resource-lock");
}

std::optional<std::string> get_config_map(kube::Settings connection, const std::string& namespace_name,
                                          const std::string& name) {
  const std::string title = concat("ConfigMap ", namespace_name, "/", name);
  kube::Request request;
  try {
    request.path = kube::object_path({"v1", "configmaps"}, namespace_name, name);
  } catch (const std::invalid_argument& error) {
    throw InputError(concat(title, ": ", error.what()));
  }
  kube::Client client(std::move(connection));
  std::optional<kube::Response> answer;
  client.send(request, [&answer](const kube::Response& response) { answer = response; });
  while (!answer) client.poll(std::chrono::seconds(1));
  if (answer->ok()) return std::move(answer->body);
  if (answer->status == 404) return std::nullopt;
  // Default sizes of cards and slices in place of the real ones would overcommit them.
  throw std::runtime_error(concat("cannot read ", title, ": ", answer->describe()));
}

class VolcanoFlags {
 public:
  explicit VolcanoFlags(std::vector<std::string>& words) {
    std::vector<migrate::Word> given;
    for (std::string& word : std::exchange(words, {})) given.push_back({std::move(word)});
    program_.flags = migrate::read_flags(given, &words);
    if (!parse_integer(text_of("--v", "0"))) throw InputError("-v must be a number");
    for (const Value name : migrate::import_rules()["volcano"]["environment"]) {
      const std::string key(name.key());
      if (const char* value = std::getenv(key.c_str()))
        program_.environment.add(key, migrate::text_document(value).root(), {});
    }
    const auto has = [&words](std::string_view name) {
      return std::ranges::count(words, name, migrate::flag_name) != 0;
    };
    has_own_config_ = has("--config");
    options_.allow_missing = std::erase(words, "--allow-missing") != 0;

    if (!has("--listen")) {
      words.push_back("--listen=" + (is_on("--enable-metrics", false) ? text_of("--listen-address", ":8080")
                                                                      : "127.0.0.1:0"));
    }
    add_shared_flags(words);
  }

  bool is_on(std::string_view name, bool otherwise) const {
    const migrate::Setting* flag = program_.flags.find(name);
    return flag != nullptr ? flag->boolean() : otherwise;
  }

  void apply(RunOptions& options) {
    if (is_on("--enable-healthz", false))
      options.health = ListenAddress::parse(text_of("--healthz-address", ":11251"));
    if (const std::string master = text_of("--master"); !master.empty()) use_master(master, options);
    for (const Value name : migrate::import_rules()["volcano"]["flags"]["operating"])
      program_.flags.take(name.text());

    if (has_own_config_) return review_beside_config();
    options_.fetch = [this, connection = options.connection](const std::string& namespace_name,
                                                             const std::string& name) {
      // Volcano too reads it once. So a reload never waits for the server.
      const std::pair key(namespace_name, name);
      if (!config_maps_.contains(key))
        config_maps_.emplace(key, get_config_map(connection(), namespace_name, name));
      return config_maps_.at(key);
    };
    options.config = {.load = [this] { return load(); }};
    if (const std::string conf = text_of("--scheduler-conf"); !conf.empty())
      options.config.files.emplace_back(conf);
  }

 private:
  std::string text_of(std::string_view name, std::string_view otherwise = "") const {
    const migrate::Setting* flag = program_.flags.find(name);
    return std::string(flag != nullptr && !flag->value().text().empty() ? flag->value().text() : otherwise);
  }

  void add_shared_flags(std::vector<std::string>& words) const {
    std::map<std::string, std::string> values;
    for (const migrate::Setting& flag : program_.flags) {
      if (is_shared_flag(flag.key)) values[flag.key] = text_of(flag.key);
    }
    values["--leader-elect-resource-name"] = text_of("--leader-elect-resource-name", "volcano");
    values["--leader-elect-resource-namespace"] =
        text_of("--lock-object-namespace", text_of("--leader-elect-resource-namespace", "volcano-system"));
    values.erase("--leader-elect");
    if (is_on("--leader-elect", true)) words.emplace_back("--leader-elect");
    for (const auto& [name, value] : values) {
      if (!value.empty()) words.push_back(concat(name, "=", value));
    }
  }

  /// As in Volcano, the credentials are those of --kubeconfig or none.
  void use_master(const std::string& master, RunOptions& options) const {
    const kube::ServerUrl url = kube::parse_server_url(master, "--master");
    const bool in_the_clear = url.scheme == "http" && !url.is_loopback();
    options.connection = [master, in_the_clear, has_file = !text_of("--kubeconfig").empty(),
                          from_file = options.connection] {
      kube::Settings settings = has_file ? from_file() : kube::Settings();
      if (in_the_clear && (settings.token.given() || settings.exec)) {
        throw kube::ConfigError("--master",
                                "must use https, or the token would cross the network unencrypted");
      }
      settings.server = master;
      return settings;
    };
  }

  void review_beside_config() {
    for (const Value name : migrate::import_rules()["volcano"]["flags"]["imported"]) {
      if (program_.flags.find(name.text()) == nullptr) continue;
      throw InputError(
          concat(name.text(), " cannot stand beside --config; `scoria config import` puts it in that file"));
    }
    log_once(migrate::review_volcano_flags(program_, options_));
  }

  Config load() {
    migrate::ImportSources sources{.volcano = program_};
    if (const std::string conf = text_of("--scheduler-conf"); !conf.empty()) {
      sources.read(conf);
      if (sources.volcano_confs.empty()) throw InputError(concat(conf, ":1: actions is missing"));
    }
    const migrate::Imported imported = migrate::import_configuration(std::move(sources), options_);
    log_once(imported.notes);
    return parse_config(imported.toml, "the imported configuration");
  }

  void log_once(const std::vector<std::string>& notes) {
    for (const std::string& note : notes) {
      if (!logged_.contains(note)) spdlog::warn("{}", note);
    }
    logged_ = {notes.begin(), notes.end()};
  }

  migrate::Program program_;
  migrate::ImportOptions options_;
  bool has_own_config_ = false;
  std::map<std::pair<std::string, std::string>, std::optional<std::string>> config_maps_;
  std::set<std::string> logged_;
};

}  // namespace

bool has_volcano_flags(const std::vector<std::string>& words) {
  return std::ranges::any_of(words, [](const std::string& word) {
    const std::string name = migrate::flag_name(word);
    return word == "2>&1" || (migrate::is_volcano_flag(name) && !is_shared_flag(name) && name != "--version");
  });
}

std::function<void(RunOptions&)> take_volcano_flags(CommandLine& line) {
  line.footnote(
      "It also takes the flags of Volcano's vc-scheduler, and then has its defaults: see docs/migration.md.");
  if (!has_volcano_flags(line.words())) return nullptr;
  return std::bind_front(&VolcanoFlags::apply, std::make_shared<VolcanoFlags>(line.words()));
}

}  // namespace scoria::host
