// Reads connection settings from kubeconfig files, as kubectl does.
#pragma once

#include <filesystem>
#include <vector>

#include "k8s/auth/settings.hpp"

namespace scoria::kube {

// The settings of this context, or else of the current one. The first file to give `current-context`, or an
// entry of some name, wins it whole. Throws ConfigError.
Settings read_kubeconfig(const std::vector<std::filesystem::path>& files,
                         const std::string& context_name = "");

// Like load_settings(), in kubectl's order: ~/.kube/config comes before a pod's account, which has no
// contexts.
Settings load_settings_as_kubectl(const Sources& sources, const std::string& context_name);

}  // namespace scoria::kube
