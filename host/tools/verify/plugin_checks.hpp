// The checks that load the plugin. docs/verify.md says what each demands.
#pragma once

#include "tools/verify/plugin_under_test.hpp"

namespace scoria::host::verify {

// protocol_checks.cpp
std::string check_load(PluginUnderTest& subject);
std::string check_abi_versions(PluginUnderTest& subject);
std::string check_unknown_extensions(PluginUnderTest& subject);
std::string check_struct_sizes(PluginUnderTest& subject);
std::string check_longer_structs(PluginUnderTest& subject);
std::string check_bad_arguments(PluginUnderTest& subject);
std::string check_create_destroy(PluginUnderTest& subject);
std::string check_two_instances(PluginUnderTest& subject);

// node_checks.cpp
std::string check_node_counts(PluginUnderTest& subject);
std::string check_batches(PluginUnderTest& subject);
std::string check_own_outputs(PluginUnderTest& subject);
std::string check_repeatable(PluginUnderTest& subject);
std::string check_signatures(PluginUnderTest& subject);
std::string check_locality(PluginUnderTest& subject);

// job_checks.cpp
std::string check_order_keys(PluginUnderTest& subject);
std::string check_quota_refusals(PluginUnderTest& subject);

// device_checks.cpp
std::string check_device_fit(PluginUnderTest& subject);
std::string check_device_capacity(PluginUnderTest& subject);
std::string check_device_round_trip(PluginUnderTest& subject);
std::string check_device_least_charge(PluginUnderTest& subject);
std::string check_device_bad_register(PluginUnderTest& subject);
std::string check_device_bad_record(PluginUnderTest& subject);

// policy_checks.cpp
std::string check_device_policy(PluginUnderTest& subject);
std::string check_node_policy(PluginUnderTest& subject);

// scenario_check.cpp
std::string check_scenario(PluginUnderTest& subject, const std::filesystem::path& folder);

}  // namespace scoria::host::verify
