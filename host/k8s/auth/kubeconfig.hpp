// Reads connection settings from kubeconfig files, as kubectl does.
#pragma once

#include <filesystem>
#include <vector>

#include "k8s/auth/settings.hpp"

namespace scoria::kube {

// The settings of the current context. The first file to give `current-context`, or an entry of some
// name, wins it whole. Throws ConfigError.
Settings read_kubeconfig(const std::vector<std::filesystem::path>& files);

}  // namespace scoria::kube
