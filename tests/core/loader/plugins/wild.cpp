// A job order on the bare C tables that breaks the rules in the way that its argument names.
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <stdexcept>

#include "scoria/abi.h"
#include "scoria/value.hpp"

namespace {

// NOLINTNEXTLINE(misc-no-recursion)
int64_t descend(const volatile int64_t& depth) {
  const volatile int64_t deeper = depth + 1;
  return deeper < 0 ? 0 : descend(deeper) + deeper;
}

void misbehave(std::string_view how) {
  if (how == "throw") throw std::runtime_error("no keys today");
  if (how == "abort") std::abort();
  if (how == "signal") std::raise(SIGSEGV);
  const volatile int64_t top = 0;
  if (how == "overflow") descend(top);
  if (how == "exit") std::exit(3);
  while (how == "hang") pause();
}

scoria_status job_keys(void* self, const scoria_order_args* /*args*/) {
  const scoria::Value arguments = static_cast<const scoria_value*>(self);
  misbehave(arguments["in_keys"].text());
  return SCORIA_OK;
}

scoria_status create(scoria_create_args* args) {
  misbehave(scoria::Value(args->arguments)["in_create"].text());
  args->self = const_cast<scoria_value*>(args->arguments);
  return SCORIA_OK;
}

const void* extension(void* /*self*/, scoria_str id) {
  static constexpr scoria_job_order order{.struct_size = sizeof order, .job_keys = job_keys};
  return scoria::text(id) == SCORIA_JOB_ORDER ? &order : nullptr;
}

constexpr scoria_argument text_argument(std::string_view name) {
  return {sizeof(scoria_argument), SCORIA_ARGUMENT_STRING, scoria::to_abi(name), SCORIA_STR("\"\"")};
}

constexpr scoria_argument in_keys = text_argument("in_keys");
constexpr scoria_argument in_create = text_argument("in_create");
constexpr const scoria_argument* arguments[] = {&in_keys, &in_create};
constexpr scoria_plugin plugin{.struct_size = sizeof plugin,
                               .abi_major = SCORIA_ABI_MAJOR,
                               .id = SCORIA_STR(PLUGIN_ID),
                               .arguments = arguments,
                               .argument_count = 2,
                               .create = create,
                               .destroy = [](void* /*self*/) {},
                               .extension = extension};

}  // namespace

const scoria_plugin* scoria_plugin_entry(uint32_t /*host_major*/, uint32_t /*host_minor*/) {
  return &plugin;
}
