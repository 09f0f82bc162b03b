// The checks that load the plugin. docs/verify.md says what each demands.
#pragma once

#include "tools/verify/plugin_under_test.hpp"

namespace scoria::host::verify {

// protocol_checks.cpp
std::string check_load(Subject& subject);
std::string check_abi_versions(Subject& subject);
std::string check_unknown_extensions(Subject& subject);
std::string check_struct_sizes(Subject& subject);
std::string check_longer_structs(Subject& subject);
std::string check_bad_arguments(Subject& subject);
std::string check_create_destroy(Subject& subject);
std::string check_two_instances(Subject& subject);

// node_checks.cpp
std::string check_node_counts(Subject& subject);
std::string check_batches(Subject& subject);
std::string check_own_outputs(Subject& subject);
std::string check_repeatable(Subject& subject);
std::string check_signatures(Subject& subject);
std::string check_locality(Subject& subject);

// job_checks.cpp
std::string check_order_keys(Subject& subject);
std::string check_quota_refusals(Subject& subject);

// device_checks.cpp
std::string check_device_fit(Subject& subject);
std::string check_device_capacity(Subject& subject);
std::string check_device_round_trip(Subject& subject);
std::string check_device_least_charge(Subject& subject);
std::string check_device_bad_register(Subject& subject);
std::string check_device_bad_record(Subject& subject);

// policy_checks.cpp
std::string check_device_policy(Subject& subject);
std::string check_node_policy(Subject& subject);

// scenario_check.cpp
std::string check_scenario(Subject& subject, const std::filesystem::path& folder);

}  // namespace scoria::host::verify
