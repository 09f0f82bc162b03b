/* The bind hook: writes that must reach the API server before a pod's Binding, as for volumes and DRA.
 *
 * The plugin compares the objects that it has observed with the choices that it made, and returns the writes
 * that are still missing. The host makes them, and asks again whenever an observed object has changed. So
 * steps follow each other in order, and a conflict or a lost reply needs no code of its own. */
#ifndef SCORIA_ABI_BIND_H
#define SCORIA_ABI_BIND_H

#include "scoria/abi/observe.h"

#define SCORIA_BIND "scoria.bind/1"

/* A change to an object of a kind that the plugin observes. It lands only on the version last observed.
 * [plugin, callback] */
typedef struct scoria_write {
  uint32_t struct_size;
  uint32_t kind; /* In scoria_observe.kinds. */
  scoria_str namespace_name;
  scoria_str name;
  scoria_str subresource; /* Empty, or "status". */
  scoria_str merge_patch; /* JSON, as in RFC 7386. */
} scoria_write;

/* [host, call] */
typedef struct scoria_bind_begin_args {
  uint32_t struct_size;
  const scoria_pod* pod;
  const scoria_node* node;
} scoria_bind_begin_args;

/* [host, call] */
typedef struct scoria_bind_step_args {
  uint32_t struct_size;
  scoria_str uid; /* Of the pod, which may be gone. */
  void* sink;
  /* The writes of one call are made in any order, so give at most one for each object. */
  void (*write)(void* sink, const scoria_write* write);
  /* Something else has to happen first. The text reads well after "waiting for". */
  void (*wait_for)(void* sink, scoria_str what);

  /* Since 1.1. Like `write`, for an object that has not been observed. `merge_patch` is the whole of it. */
  void (*create)(void* sink, const scoria_write* write);
  /* Since 1.1. Like `write`, to delete the object. The bind goes on if the server refuses, so ask only once.
   */
  void (*remove)(void* sink, const scoria_write* write);
  /* Since 1.1. The pod's status must be as this JSON merge patch of it says. The host writes it if need be.
   */
  void (*set_pod_status)(void* sink, scoria_str merge_patch);
} scoria_bind_step_args;

/* [plugin, instance] */
typedef struct scoria_bind {
  uint32_t struct_size;

  /* The pod's placement is final. SCORIA_SKIP if it needs nothing. Otherwise the plugin's choices for it
   * stand until `end`, however often the pod is unplaced and placed in between. */
  scoria_status (*begin)(void* self, const scoria_bind_begin_args* args);

  /* With no write and nothing to wait for, the pod is ready. A gang's first Binding waits for all its
   * members. SCORIA_REFUSE gives the bind up. */
  scoria_status (*advance)(void* self, const scoria_bind_step_args* args);

  /* Optional. The Binding will never land: like `advance`, for the writes that take the earlier ones back. */
  scoria_status (*undo)(void* self, const scoria_bind_step_args* args);

  /* Once for each `begin` that did not skip. From here on, only the observed objects count. */
  void (*end)(void* self, scoria_str uid);
} scoria_bind;

#endif
