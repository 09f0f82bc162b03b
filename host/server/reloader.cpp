#include "server/reloader.hpp"

#include <spdlog/spdlog.h>

#include "base/file.hpp"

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

}  // namespace

Reloader::Contents Reloader::read_files() const {
  Contents contents = loaded_;
  for (const std::filesystem::path& file : source_.files) contents.try_emplace(file);
  for (auto& [file, hash] : contents) hash = hash_of_file(file);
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
  loaded_ = std::move(used);
  return instance;
}

bool Reloader::has_changed() {
  if (env_.now() < next_look_) return false;
  const Contents before = std::exchange(seen_, read_files());
  next_look_ = env_.now() + (seen_ == loaded_ ? between_looks : time_to_settle);
  return seen_ != loaded_ && seen_ == before;
}

std::unique_ptr<EngineInstance> Reloader::look(bool asked) {
  const bool wanted = asked || has_changed();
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
