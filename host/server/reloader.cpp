#include "server/reloader.hpp"

#include <spdlog/spdlog.h>

#include "base/carry_over.hpp"
#include "base/file.hpp"
#include "base/input_error.hpp"
#include "base/json/reader.hpp"
#include "base/json/writer.hpp"
#include "core/config/config_text.hpp"
#include "core/loader/containment/quarantine.hpp"
#include "core/loader/plugin_file.hpp"

namespace scoria::host {
namespace {

constexpr Duration between_looks(1000);
// A file that is being written may be valid when it is only half there.
constexpr Duration time_to_settle(250);
// The fix may lie in a file that is not watched, such as a plugin that is still being delivered.
constexpr std::chrono::seconds between_retries(10);
constexpr size_t max_hashed_bytes = size_t{4} << 20;

/// Returns 0 for what is missing, or can be read only once, as a pipe.
size_t hash_of_file(const std::filesystem::path& file) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(file, error)) return 0;
  return NameHash()(read_file_start(file, max_hashed_bytes).bytes);
}

constexpr std::string_view configuration_records = "configuration";

void carry_configuration(const EngineInstance& instance) {
  JsonObject files;
  for (const LoadedPlugins::Source& plugin : instance.plugins.sources())
    files.text(plugin.quarantine->plugin(), plugin.file.string());
  carry_over(configuration_records, {portable_text(instance.config), files.json()});
}

Config carried_configuration(const CarriedRecord& record) {
  Config config = parse_config(record[0], "the last configuration");
  const Document files = parse_json(record[1]).value_or(Document());
  for (std::vector<PluginEntry>* entries : {&config.plugins, &config.devices}) {
    for (PluginEntry& entry : *entries) entry.path = files.root()[entry.name].text();
  }
  return config;
}

}  // namespace

Reloader::Contents Reloader::read_files() const {
  Contents contents = loaded_;
  for (const std::filesystem::path& file : source_.files) contents.try_emplace(file);
  for (auto& [file, hash] : contents) {
    if (!plugin_files_.contains(file)) {
      hash = hash_of_file(file);
    } else if (const std::string version = file_version(file); !version.empty()) {
      hash = NameHash()(version);  // A plugin whose file has gone runs on from its copy.
    }
  }
  return contents;
}

std::unique_ptr<EngineInstance> Reloader::load() {
  // The files are hashed before the load, so that a change during it brings another.
  loaded_ = read_files();
  auto instance = std::make_unique<EngineInstance>(env_, source_.load());
  Contents used;
  for (const auto* files : {&source_.files, &instance->config.files}) {
    for (const std::filesystem::path& file : *files) {
      used[file] = loaded_.contains(file) ? loaded_[file] : hash_of_file(file);
    }
  }
  plugin_files_.clear();
  for (const LoadedPlugins::Source& plugin : instance->plugins.sources()) {
    plugin_files_.insert(plugin.file);
    used[plugin.file] = NameHash()(plugin.quarantine->versions().of_file);
  }
  loaded_ = std::move(used);
  carry_configuration(*instance);
  return instance;
}

std::unique_ptr<EngineInstance> Reloader::load_first() {
  try {
    return load();
  } catch (const InputError& error) {
    if (carried_over(configuration_records).empty()) throw;
    error_ = error.what();
    spdlog::error("keeping the running configuration: {}", error_);
    metrics_.count_reload(false);
    next_retry_ = env_.now() + between_retries;
    return std::make_unique<EngineInstance>(
        env_, carried_configuration(carried_over(configuration_records).back()));
  }
}

bool Reloader::has_changed() {
  if (env_.now() < next_look_) return false;
  const Contents before = std::exchange(seen_, read_files());
  next_look_ = env_.now() + (seen_ == loaded_ ? between_looks : time_to_settle);
  return seen_ != loaded_ && seen_ == before;
}

std::unique_ptr<EngineInstance> Reloader::look(bool asked, const LoadedPlugins& running) {
  const bool wanted = asked || has_changed() || (next_retry_ == Moment::max() && running.retry_is_due());
  if (!wanted && env_.now() < next_retry_) return nullptr;
  try {
    std::unique_ptr<EngineInstance> instance = load();
    next_retry_ = Moment::max();
    return instance;
  } catch (const std::exception& error) {
    next_retry_ = env_.now() + between_retries;
    const bool same_error = std::exchange(error_, error.what()) == error.what();
    if (wanted || !same_error) {
      spdlog::error("keeping the running configuration: {}", error_);
      metrics_.count_reload(false);
    }
    return nullptr;
  }
}

}  // namespace scoria::host
