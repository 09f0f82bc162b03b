/* How the host finds, describes and creates a plugin. */
#ifndef SCORIA_ABI_MODULE_H
#define SCORIA_ABI_MODULE_H

#include "scoria/abi/host.h"

/* A host loads any plugin of its own major. Minors mix in both directions. */
#define SCORIA_ABI_MAJOR 1
#define SCORIA_ABI_MINOR 1

enum {
  SCORIA_ARGUMENT_BOOLEAN = 0,
  SCORIA_ARGUMENT_INTEGER,
  SCORIA_ARGUMENT_NUMBER,
  SCORIA_ARGUMENT_STRING,
  SCORIA_ARGUMENT_LIST,
  SCORIA_ARGUMENT_TABLE
};

/* One key of the plugin's `args` table. Validation, import and `scoria plugin list` all work from this.
 * [plugin, file] */
typedef struct scoria_argument {
  uint32_t struct_size;
  uint32_t type; /* One of SCORIA_ARGUMENT_*. */
  scoria_str name;
  scoria_str default_json;
  scoria_str summary;       /* One line. */
  scoria_str imported_from; /* The Volcano or HAMi key with this meaning, if any. */
} scoria_argument;

/* [host, call] */
typedef struct scoria_create_args {
  uint32_t struct_size;
  const scoria_host* host;       /* [host, instance] */
  const scoria_value* arguments; /* Every described argument, each of its described type. [host, instance] */
  void* self;                    /* Out: the first argument of every hook. May be NULL. [plugin, release] */
  scoria_str bad_argument;       /* Out, with SCORIA_REFUSE: the argument's name, if any. [plugin, file] */
} scoria_create_args;

/* Hard rules. A pod that depends on one waits unless some loaded plugin says that it implements it. */
#define SCORIA_RULE_GANG "gang"
#define SCORIA_RULE_CORDON "cordon"
#define SCORIA_RULE_TAINTS "taints"
#define SCORIA_RULE_NODE_AFFINITY "node affinity"
#define SCORIA_RULE_HOST_PORTS "host ports"
#define SCORIA_RULE_POD_AFFINITY "pod affinity"
#define SCORIA_RULE_TOPOLOGY_SPREAD "topology spread"
#define SCORIA_RULE_VOLUMES "volume claims"
#define SCORIA_RULE_RESOURCE_CLAIMS "resource claims"
#define SCORIA_RULE_NETWORK_TOPOLOGY "network topology"
#define SCORIA_RULE_SUBGROUPS "subgroups"
#define SCORIA_RULE_NODE_GROUPS "node groups"
#define SCORIA_RULE_NUMA_POLICY "NUMA policy" /* Since 1.1. */

/* Fields of a Queue. One that is set, but that no loaded plugin implements, gets a warning event. */
#define SCORIA_QUEUE_WEIGHT "spec.weight"
#define SCORIA_QUEUE_PRIORITY "spec.priority"
#define SCORIA_QUEUE_CAPABILITY "spec.capability"
#define SCORIA_QUEUE_DESERVED "spec.deserved"
#define SCORIA_QUEUE_GUARANTEE "spec.guarantee"

/* [plugin, file] */
typedef struct scoria_plugin {
  uint32_t struct_size;
  uint32_t abi_major; /* SCORIA_ABI_MAJOR. */
  scoria_str id;      /* Vendors prefix theirs with a reversed domain: "com.example.npu". */
  scoria_str version; /* These two are only shown to people. */
  scoria_str summary;
  const scoria_argument* const* arguments;
  size_t argument_count;
  const scoria_str* implements; /* SCORIA_RULE_* and SCORIA_QUEUE_* names. */
  size_t implements_count;

  /* SCORIA_REFUSE for bad arguments. `destroy` follows only SCORIA_OK, after all releases. */
  scoria_status (*create)(scoria_create_args* args);
  void (*destroy)(void* self);

  /* The table of the hook with this id, or NULL. The host may ask more than once. */
  const void* (*extension)(void* self, scoria_str id);
} scoria_plugin;

#ifdef __cplusplus
extern "C" {
#endif

/* The only symbol that a plugin exports. No side effects: it may be called again, and by several threads at
 * once. NULL for a major that it cannot serve. */
__attribute__((visibility("default"))) const scoria_plugin* scoria_plugin_entry(uint32_t host_major,
                                                                                uint32_t host_minor);

#ifdef __cplusplus
}
#endif

#endif
