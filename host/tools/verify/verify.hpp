// Runs the conformance checks of `scoria plugin verify` on one file, which this process never loads.
#pragma once

#include <chrono>
#include <filesystem>
#include <string>
#include <vector>

namespace scoria::host::verify {

struct Options {
  std::filesystem::path file;
  uint64_t seed = 1;
  std::chrono::seconds timeout{};      ///< Each check may take this long.
  std::string only;                    ///< The name of one check, or empty for all.
  std::vector<std::string> samples;    ///< Files and folders of manifests.
  std::vector<std::string> arguments;  ///< Each KEY=VALUE.
  std::vector<std::string> scenarios;  ///< Folders.
};

enum class Verdict : uint8_t { Passed, Failed, Skipped };

struct Result {
  std::string check;
  Verdict verdict = Verdict::Failed;
  std::string detail;  ///< What was exercised, what is wrong, or what the check lacks.
};

/// With `only`, the results are that check's and those of failed checks that it rests on. Throws InputError.
std::vector<Result> run_checks(const Options& options);

}  // namespace scoria::host::verify
