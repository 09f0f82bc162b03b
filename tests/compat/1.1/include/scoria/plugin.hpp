// All that a C++ plugin includes. Derive from the interfaces in "scoria/hooks.hpp", then export the class:
//
//   class Oldest : public scoria::JobOrder {
//    public:
//     static scoria::Description describe() { return {.id = "com.example.oldest"}; }
//     Oldest(scoria::Host host, scoria::Value arguments);
//     int64_t job_key(const scoria::Job& job) override { return job.created; }
//   };
//   SCORIA_EXPORT(Oldest)
#pragma once

#include "scoria/detail/tables.hpp"

// scoria_add_plugin() sets this to the version of the plugin's CMake project.
#ifndef SCORIA_PLUGIN_VERSION
#define SCORIA_PLUGIN_VERSION "0"
#endif

namespace scoria {

struct Argument {
  std::string name;
  uint32_t type;  ///< One of SCORIA_ARGUMENT_*.
  std::string default_json;
  std::string summary;
  std::string imported_from;
};

struct Description {
  std::string id;
  std::string summary;
  std::vector<Argument> arguments;
  std::vector<std::string> implements;  ///< SCORIA_RULE_* and SCORIA_QUEUE_* names.
};

/// A numeric argument that must lie in a range.
inline double number_between(Value arguments, std::string_view name, int64_t lowest, int64_t highest) {
  const std::optional<double> number = arguments[name].number();
  if (number && *number >= static_cast<double>(lowest) && *number <= static_cast<double>(highest))
    return *number;
  throw BadArgument(
      name, concat("must be a number from ", lowest, " to ", highest, ", not ", arguments[name].text()));
}

namespace detail {

template <typename P>
class Export {
 public:
  static const scoria_plugin* entry(uint32_t host_major) noexcept {
    if (host_major != SCORIA_ABI_MAJOR) return nullptr;
    try {
      return &instance().plugin_;
    } catch (...) {
      return nullptr;
    }
  }

 private:
  static const Export& instance() {
    static const Export only;
    return only;
  }

  Export() {
    for (const Argument& argument : description_.arguments) {
      arguments_.push_back({SCORIA_SIZE_THROUGH(scoria_argument, imported_from), argument.type,
                            to_abi(argument.name), to_abi(argument.default_json), to_abi(argument.summary),
                            to_abi(argument.imported_from)});
    }
    for (const scoria_argument& argument : arguments_) argument_list_.push_back(&argument);
    for (const std::string& name : description_.implements) implements_.push_back(to_abi(name));
    plugin_ = {.struct_size = SCORIA_SIZE_THROUGH(scoria_plugin, extension),
               .abi_major = SCORIA_ABI_MAJOR,
               .id = to_abi(description_.id),
               .version = to_abi(SCORIA_PLUGIN_VERSION),
               .summary = to_abi(description_.summary),
               .arguments = argument_list_.data(),
               .argument_count = argument_list_.size(),
               .implements = implements_.data(),
               .implements_count = implements_.size(),
               .create = create,
               .destroy = [](void* self) { delete tables(self); },
               .extension = [](void* self, scoria_str id) { return tables(self)->extension(text(id)); }};
  }

  static Tables<P>* tables(void* self) { return static_cast<Tables<P>*>(static_cast<Instance<P>*>(self)); }

  static scoria_status create(scoria_create_args* args) noexcept {
    const Host host(args->host);
    return guard(host, [&]() -> scoria_status {
      try {
        auto made = std::make_unique<Tables<P>>(host, args->arguments);
        args->self = static_cast<Instance<P>*>(made.release());
        return SCORIA_OK;
      } catch (const BadArgument& bad) {
        for (const scoria_argument& argument : instance().arguments_) {
          if (text(argument.name) == bad.name()) args->bad_argument = argument.name;
        }
        throw;
      }
    });
  }

  Description description_ = P::describe();
  std::vector<scoria_argument> arguments_;
  std::vector<const scoria_argument*> argument_list_;
  std::vector<scoria_str> implements_;
  scoria_plugin plugin_{};
};

}  // namespace detail
}  // namespace scoria

#define SCORIA_EXPORT(Class)                                                               \
  const scoria_plugin* scoria_plugin_entry(uint32_t host_major, uint32_t /*host_minor*/) { \
    return scoria::detail::Export<Class>::entry(host_major);                               \
  }
