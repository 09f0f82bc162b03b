// Registers the chip models of a device backend with the cluster.
#pragma once

#include "core/model/cluster.hpp"

namespace scoria::host {

/// Checks a backend's description of one chip model, and adds it to the cluster. Throws LoadError.
void register_chip(const std::string& backend, const scoria_chip& raw, Cluster& cluster);

}  // namespace scoria::host
