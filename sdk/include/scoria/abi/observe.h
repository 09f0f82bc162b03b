/* The observe hook, for plugins that keep indexes of their own. */
#ifndef SCORIA_ABI_OBSERVE_H
#define SCORIA_ABI_OBSERVE_H

#include "scoria/abi/host.h"

#define SCORIA_OBSERVE "scoria.observe/1"

typedef struct scoria_api_kind {
  scoria_str api_version; /* "policy/v1" */
  scoria_str kind;        /* "PodDisruptionBudget" */
  scoria_str plural;      /* "poddisruptionbudgets" */
} scoria_api_kind;

typedef struct scoria_object_args {
  uint32_t struct_size;
  uint32_t kind; /* In scoria_observe.kinds. */
  scoria_str namespace_name;
  scoria_str name;
  const scoria_value* object; /* NULL when it is gone. */
} scoria_object_args;

enum {
  SCORIA_POD_PLACED = 0,   /* It takes room on the node. */
  SCORIA_POD_UNPLACED = 1, /* It gives the room back. */
  SCORIA_POD_EVICTED = 2   /* Its eviction is decided. It keeps its room, and is terminating. */
};

typedef struct scoria_placement_args {
  uint32_t struct_size;
  uint32_t event;
  const scoria_pod* pod;
  const scoria_node* node; /* Its object is NULL while the node itself has not been seen. */
  uint32_t trial;          /* Part of a search, which may undo it with the opposite event. */
} scoria_placement_args;

/* Either function may be NULL. */
typedef struct scoria_observe {
  uint32_t struct_size;
  uint32_t kind_count;
  const scoria_api_kind* kinds; /* The host watches these, or reads them from manifests. */

  /* Waiting jobs are retried afterwards. SCORIA_REFUSE reports an object that cannot be read. */
  scoria_status (*object)(void* self, const scoria_object_args* args);

  /* Placing and unplacing alternate for each pod, with the same content in both. A placed pod that changes is
   * unplaced and placed again. */
  scoria_status (*placement)(void* self, const scoria_placement_args* args);
} scoria_observe;

#endif
