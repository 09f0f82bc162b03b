/* Since 1.1. The supply hook, for devices that nodes do not list and pods do not request, as with DRA.
 *
 * The plugin counts them under resources of its own. These are then resources like any other in the sums of
 * nodes and queues, so admission, shares, guarantees, gangs and evictions all go by them. The sums only rule
 * nodes out. Whether a pod fits is still for the plugin's predicate to say. */
#ifndef SCORIA_ABI_SUPPLY_H
#define SCORIA_ABI_SUPPLY_H

#include "scoria/abi/host.h"

#define SCORIA_SUPPLY "scoria.supply/1"

/* The accelerators behind a resource on one node. [plugin, callback] */
typedef struct scoria_supplied_model {
  uint32_t struct_size;
  scoria_str name;
  uint32_t cards;    /* The devices are parts of so many cards. With 0, each is a whole one. */
  uint32_t unusable; /* So many of the cards are unhealthy. */
} scoria_supplied_model;

/* [host, call] */
typedef struct scoria_provide_args {
  uint32_t struct_size;
  const scoria_node* node; /* NULL to ask about what belongs to no single node. */
  void* sink;
  /* `allocatable` is the most that pods on the node could take together, and `total` is what the queues can
   * share. A node that lists more than 0 of the resource itself keeps its own amount. */
  void (*add)(void* sink, scoria_resource resource, int64_t allocatable, int64_t total);
  /* Says that this resource's devices on the node are accelerators, for quota by model and for accounting.
   * Resources whose models are equal in every field stand for the same cards. */
  void (*name_model)(void* sink, scoria_resource resource, const scoria_supplied_model* model);
} scoria_provide_args;

/* [host, call] */
typedef struct scoria_consume_args {
  uint32_t struct_size;
  const scoria_pod* pod;   /* Its request is as Kubernetes adds it up. */
  const scoria_node* node; /* Where it is, or is about to be placed. NULL to ask for the least on any node. */
  void* sink;
  void (*add)(void* sink, scoria_resource resource, int64_t amount);
} scoria_consume_args;

/* [plugin, instance] */
typedef struct scoria_supply {
  uint32_t struct_size;

  /* What does the node have? Asked when the node changes, and after scoria_host.provide_again. */
  scoria_status (*provide)(void* self, const scoria_provide_args* args);

  /* What does the pod take beyond its request? Everywhere else that counts as part of scoria_pod.request.
   * SCORIA_SKIP for a pod that takes nothing on any node. scoria_host.sign_again has it asked again. */
  scoria_status (*consume)(void* self, const scoria_consume_args* args);
} scoria_supply;

#endif
