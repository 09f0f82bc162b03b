// Declares the checks that load the plugin. docs/verify.md says what each demands.
#pragma once

#include "tools/verify/plugin_under_test.hpp"

namespace scoria::host::verify {

// protocol_checks.cpp
std::string check_load(PluginUnderTest& tested);
std::string check_abi_versions(PluginUnderTest& tested);
std::string check_unknown_extensions(PluginUnderTest& tested);
std::string check_struct_sizes(PluginUnderTest& tested);
std::string check_longer_structs(PluginUnderTest& tested);
std::string check_bad_arguments(PluginUnderTest& tested);
std::string check_create_destroy(PluginUnderTest& tested);
std::string check_two_instances(PluginUnderTest& tested);

// node_checks.cpp
std::string check_node_counts(PluginUnderTest& tested);
std::string check_batches(PluginUnderTest& tested);
std::string check_own_outputs(PluginUnderTest& tested);
std::string check_repeatable(PluginUnderTest& tested);
std::string check_signatures(PluginUnderTest& tested);
std::string check_locality(PluginUnderTest& tested);

// job_checks.cpp
std::string check_order_keys(PluginUnderTest& tested);
std::string check_quota_refusals(PluginUnderTest& tested);

// device_checks.cpp
std::string check_device_fit(PluginUnderTest& tested);
std::string check_device_capacity(PluginUnderTest& tested);
std::string check_device_round_trip(PluginUnderTest& tested);
std::string check_device_least_charge(PluginUnderTest& tested);
std::string check_device_bad_register(PluginUnderTest& tested);
std::string check_device_bad_record(PluginUnderTest& tested);

// policy_checks.cpp
std::string check_device_policy(PluginUnderTest& tested);
std::string check_node_policy(PluginUnderTest& tested);

}  // namespace scoria::host::verify
