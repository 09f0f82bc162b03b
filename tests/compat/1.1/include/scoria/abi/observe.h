/* The observe hook, for plugins that keep indexes of their own. */
#ifndef SCORIA_ABI_OBSERVE_H
#define SCORIA_ABI_OBSERVE_H

#include "scoria/abi/host.h"

#define SCORIA_OBSERVE "scoria.observe/1"

/* [plugin, instance] */
typedef struct scoria_api_kind {
  scoria_str api_version; /* "policy/v1" */
  scoria_str kind;        /* "PodDisruptionBudget" */
  scoria_str plural;      /* "poddisruptionbudgets" */
} scoria_api_kind;

/* Since 1.1. Which objects of a kind the plugin needs. The host watches no more than some plugin needs, so a
 * Role in one namespace can suffice. An object that leaves the selection is gone. [plugin, instance] */
typedef struct scoria_selection {
  uint32_t struct_size;
  uint32_t field_count;
  scoria_str namespace_name; /* Empty for all. */
  scoria_str labels;         /* "key=value,key=value", all of which must match. Empty for any. */
  /* All that the plugin reads beyond the metadata, as paths such as "data/cards". `scoria snapshot` keeps
   * these, and they must hold no secret. Without any, it drops the fields that commonly do, such as `data`.
   */
  const scoria_str* fields;
  /* "v1,v1beta2": every version that the plugin can read, newest first, with the kind's own among them. Empty
   * for that one alone. The host watches the first that the server has, shows objects as they are served, and
   * writes them back in that version. */
  scoria_str versions;
} scoria_selection;

/* [host, call] */
typedef struct scoria_object_args {
  uint32_t struct_size;
  uint32_t kind;             /* In scoria_observe.kinds. */
  scoria_str namespace_name; /* Empty for a kind without namespaces. */
  scoria_str name;
  const scoria_value* object; /* NULL when it is gone. */
} scoria_object_args;

/* Since 1.1. [host, call] */
typedef struct scoria_access_args {
  uint32_t struct_size;
  uint32_t kind;      /* In scoria_observe.kinds. */
  uint32_t forbidden; /* Every kind starts with 0. */
} scoria_access_args;

enum {
  SCORIA_POD_PLACED = 0,   /* It takes room on the node. */
  SCORIA_POD_UNPLACED = 1, /* It gives the room back. */
  SCORIA_POD_EVICTED = 2   /* Its eviction is decided. It keeps its room, and is terminating. */
};

/* [host, call] */
typedef struct scoria_placement_args {
  uint32_t struct_size;
  uint32_t event; /* One of SCORIA_POD_*. */
  const scoria_pod* pod;
  const scoria_node* node; /* Its object is NULL while the node itself has not been seen. */
  uint32_t trial;          /* Part of a search, which may undo it with the opposite event. */
  /* Since 1.1. With `trial`: outside the search, the pod is bound or its Binding is on its way. So a trial
   * that unplaces it asks what its leaving would free, and always places it again. */
  uint32_t committed;
  uint32_t eviction; /* Since 1.1. With SCORIA_POD_EVICTED: one of SCORIA_EVICT_*. */
} scoria_placement_args;

/* What a pod asks of one chip model, over all its cards. See scoria_least_charge_args. [host, call] */
typedef struct scoria_chip_ask {
  scoria_resource count_resource; /* The pod's request has the number of cards. */
  uint32_t whole_cards;
  int64_t memory;
  int64_t memory_percent;
  int64_t cores;
} scoria_chip_ask;

/* [host, call] */
typedef struct scoria_arrival_args {
  uint32_t struct_size;
  uint32_t ask_count;
  const scoria_pod* pod;
  const scoria_chip_ask* asks;
  uint64_t shape; /* A hash that is equal for pods of one shape. */
  void* sink;
  /* Writes 1 or 0 for each node index: whether the backends, and the predicates that are not volatile, would
   * let the pod run there if the node were empty. It calls their hooks, even this plugin's own, for every
   * node, and is the only case of a call within a call. So keep the answer for the shape. */
  void (*find_nodes)(void* sink, uint8_t* suitable);
} scoria_arrival_args;

/* [host, call] */
typedef struct scoria_departure_args {
  uint32_t struct_size;
  const scoria_pod* pod; /* It holds no room by now. */
} scoria_departure_args;

/* Since 1.1. The kind of the objects that the host makes of what it polls. No API server has it. An object
 * has the source's name, `time` in RFC 3339, and either `body`, which is the JSON that the URL gave, or
 * `error`. */
#define SCORIA_POLLED_KIND \
  { SCORIA_STR("scoria.io/v1"), SCORIA_STR("PolledData"), SCORIA_STR("polleddata") }

/* Since 1.1. A URL that the host polls with GET. [plugin, instance] */
typedef struct scoria_source {
  uint32_t struct_size;
  uint32_t interval_seconds; /* At least 1. */
  scoria_str name;           /* No two sources of the loaded plugins may have the same. */
  scoria_str url;            /* It starts with http:// or https://. */
  scoria_str token_file;     /* If not empty, it holds a bearer token. */
  scoria_str ca_file;        /* If not empty, it replaces the system's certificates. */
} scoria_source;

/* Any function may be NULL. [plugin, instance] */
typedef struct scoria_observe {
  uint32_t struct_size;
  uint32_t kind_count;
  const scoria_api_kind* kinds; /* The host watches these, or reads them from manifests. */

  /* Waiting jobs are retried afterwards. SCORIA_REFUSE reports an object that cannot be read. */
  scoria_status (*object)(void* self, const scoria_object_args* args);

  /* Placing and unplacing alternate for each pod, with the same content in both. A placed pod that changes is
   * unplaced and placed again. */
  scoria_status (*placement)(void* self, const scoria_placement_args* args);

  /* A pod of this scheduler is seen for the first time, waiting or already running. Not called for one that
   * has finished, or that no node could ever run. */
  scoria_status (*arrival)(void* self, const scoria_arrival_args* args);

  /* The host forgets a pod, of any scheduler. */
  scoria_status (*departure)(void* self, const scoria_departure_args* args);

  /* Since 1.1. NULL, or one for each kind, which is NULL for all its objects. An earlier host ignores it, so
   * `object` must pass over objects that it does not expect. */
  const scoria_selection* const* selections;

  /* Since 1.1. The host is refused the list of a kind that the cluster has, or no longer is. Its objects may
   * exist unseen meanwhile, so refuse whatever they could limit. Waiting pods are signed again afterwards. */
  scoria_status (*access)(void* self, const scoria_access_args* args);
  /* Since 1.1. Their data reach `object` under SCORIA_POLLED_KIND, which `kinds` must list. */
  const scoria_source* const* sources;
  size_t source_count;
} scoria_observe;

#endif
