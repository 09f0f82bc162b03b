#include "server/compat/import.hpp"

#include "base/input_error.hpp"
#include "base/json/writer.hpp"
#include "base/text.hpp"
#include "server/compat/draft.hpp"
#include "server/compat/hami.hpp"
#include "server/compat/import_rules.hpp"
#include "server/compat/volcano.hpp"

namespace scoria::host::migrate {
namespace {

std::vector<std::string> notes_or_refusal(const ImportNotes& notes, const ImportOptions& options) {
  std::vector<std::string> lines;
  std::string gaps;
  for (const std::string& gap : notes.lines(Severity::Gap)) {
    gaps += gap + ". ";
    lines.push_back("missing: " + gap);
  }
  if (!gaps.empty() && !options.allow_missing)
    throw InputError(gaps + "To go on without, give --allow-missing");
  std::ranges::copy(notes.lines(Severity::Note), std::back_inserter(lines));
  for (const std::string& remark : notes.lines(Severity::Remark)) lines.push_back("no effect: " + remark);
  return lines;
}

class Importer {
 public:
  Importer(ImportSources sources, const ImportOptions& options)
      : sources_(std::move(sources)), options_(options), draft_(options.plugin_dirs), notes_(draft_.notes) {}

  Imported run() {
    for (const Value timeout : import_rules()["timeouts"]) {
      notes_.note({}, concat(timeout.key(), " = ", to_json(timeout["default"]),
                             " is Scoria's own: ", timeout["note"].text()));
    }
    read_device_files(0);
    report_skipped();
    const bool has_volcano = sources_.volcano || !sources_.volcano_confs.empty() ||
                             std::ranges::any_of(device_files_, &DeviceFile::is_volcanos);
    if (has_volcano) add_volcano();
    const std::vector<const DeviceFile*> hamis_files = share_out_device_files();
    if (sources_.hami || !sources_.profiles.empty() || !hamis_files.empty()) {
      if (has_volcano) {
        join_hami_policy(draft_);
      } else {
        add_hami_policy(draft_);
      }
      import_hami(sources_, hamis_files, draft_);
    }
    for (DeviceFile& file : device_files_) file.apply(draft_);
    draft_.add_name(options_.further_name);
    draft_.drop_refused();
    Imported imported{.toml = to_toml(draft_), .notes = notes_or_refusal(notes_, options_)};
    check_loads(parse_config(imported.toml, "the imported configuration"));
    return imported;
  }

 private:
  void read_device_files(size_t first) {
    for (const SourceFile& source : std::span(sources_.device_files).subspan(first)) {
      const DeviceFile& file = device_files_.emplace_back(source);
      const auto has_settings = [&file](const InstalledPlugin& plugin) { return file.configures(plugin); };
      if (source.config_map.empty() && std::ranges::none_of(draft_.installed, has_settings)) {
        source.place().fail(
            "this is not a Kubernetes object, has no actions or tiers as volcano-scheduler.conf has, "
            "and no section of device-config.yaml that an installed backend reads");
      }
    }
  }

  void report_skipped() {
    std::vector<std::string> counts;
    counts.reserve(sources_.skipped.size());
    for (const auto& [kind, count] : sources_.skipped) counts.push_back(concat(count, " ", kind));
    if (!counts.empty()) notes_.remark({}, "objects without settings of either scheduler: " + listed(counts));
  }

  /// Volcano's chart can have a second file, for another scheduler.
  const SourceFile* choose_conf(const Setting* flag) {
    const std::vector<SourceFile>& confs = sources_.volcano_confs;
    if (confs.size() <= 1) return confs.empty() ? nullptr : confs.data();
    const std::string wanted =
        std::filesystem::path(flag != nullptr ? flag->value().text() : "volcano-scheduler.conf").filename();
    if (std::ranges::count(confs, wanted, &SourceFile::name) != 1) {
      confs[1].place().fail(concat("this is a second configuration of Volcano, after ",
                                   confs[0].place().lead(), "import one at a time"));
    }
    for (const SourceFile& other : confs) {
      if (other.name != wanted) notes_.remark(other.place(), concat("this file is passed over for ", wanted));
    }
    return &*std::ranges::find(confs, wanted, &SourceFile::name);
  }

  void add_volcano() {
    Program program = sources_.volcano.value_or(Program());
    const Setting* flag = program.flags.find("--scheduler-conf");
    if (const SourceFile* conf = choose_conf(flag)) {
      volcanos_map_ = import_volcano_conf(conf->manifest.root(), conf->place(), draft_);
    } else {
      notes_.note(flag != nullptr ? flag->place : Place(),
                  "no volcano-scheduler.conf is given, so Volcano's built-in one applies");
      import_volcano_conf(import_rules()["volcano"]["default_conf"], {}, draft_);
    }
    import_volcano_program(program, draft_);
    if (volcanos_map_ && std::ranges::none_of(device_files_, [this](const DeviceFile& file) {
          return may_be_volcanos(file);
        })) {
      fetch_device_file(*volcanos_map_);
    }
  }

  bool may_be_volcanos(const DeviceFile& file) const {
    return volcanos_map_ &&
           (file.source().config_map.empty() || file.source().config_map == volcanos_map_->name);
  }

  void fetch_device_file(const ConfigMapName& map) {
    const std::string title = concat("ConfigMap ", map.namespace_name, "/", map.name);
    const size_t known = sources_.device_files.size();
    if (std::optional<std::string> json =
            options_.fetch ? options_.fetch(map.namespace_name, map.name) : std::nullopt) {
      sources_.parse(title, std::move(*json));
    }
    read_device_files(known);
    if (sources_.device_files.size() > known) return;
    notes_.note({}, concat("Volcano reads device-config.yaml from ", title,
                           "; without it the backends have their defaults"));
  }

  /// Returns whether Volcano reads the file for the backends that its own switches turn on, and for no
  /// others.
  bool serves_only_volcano(const DeviceFile& file) {
    if (!may_be_volcanos(file) || (sources_.hami && !file.is_volcanos())) return false;
    return !file.source().config_map.empty() ||
           std::ranges::all_of(draft_.installed, [&](const InstalledPlugin& plugin) {
             return !file.configures(plugin) || draft_.entry(plugin.name) != nullptr;
           });
  }

  /// Loads the backends of any other file in Volcano's dialect, and returns the files that are HAMi's.
  std::vector<const DeviceFile*> share_out_device_files() {
    std::vector<const DeviceFile*> hamis;
    for (const DeviceFile& file : device_files_) {
      if (serves_only_volcano(file)) continue;
      if (!file.is_volcanos()) {
        hamis.push_back(&file);
      } else if (sources_.volcano_confs.empty()) {
        for (const InstalledPlugin& plugin : draft_.installed) {
          if (file.configures(plugin)) draft_.load(plugin.name, file.source().place());
        }
      }
    }
    return hamis;
  }

  ImportSources sources_;
  const ImportOptions& options_;
  Draft draft_;
  ImportNotes& notes_;
  std::vector<DeviceFile> device_files_;
  std::optional<ConfigMapName> volcanos_map_;
};

}  // namespace

Imported import_configuration(ImportSources sources, const ImportOptions& options) {
  if (sources.empty()) {
    throw InputError(
        "found no volcano-scheduler.conf, no device-config.yaml and no Deployment of Volcano's or HAMi's "
        "scheduler");
  }
  return Importer(std::move(sources), options).run();
}

std::vector<std::string> review_volcano_flags(Program program, const ImportOptions& options) {
  Draft draft(options.plugin_dirs);
  import_volcano_program(program, draft);
  return notes_or_refusal(draft.notes, options);
}

}  // namespace scoria::host::migrate
