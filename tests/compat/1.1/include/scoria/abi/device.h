/* The device hook. A backend reads inventories, proposes grants and encodes them. The host keeps all usage,
 * and checks each proposal against capacity before it applies it.
 *
 * Containers are numbered as in device annotations: init containers first, then the others. */
#ifndef SCORIA_ABI_DEVICE_H
#define SCORIA_ABI_DEVICE_H

#include "scoria/abi/nodes.h"

#define SCORIA_DEVICE "scoria.device/1"

/* A card as its node registers it. [plugin, callback] for `add_card`, and [host, call] in an inventory. */
typedef struct scoria_card_spec {
  uint32_t struct_size;
  uint32_t healthy;
  scoria_str id;
  int32_t slots;        /* How many containers may share it. */
  int32_t memory;       /* MiB. */
  int32_t cores;        /* In any unit, such as per cent. */
  int32_t memory_worth; /* What a queue is charged for all its memory, in the unit of the memory resource. */
  int32_t cores_worth;  /* Likewise for its cores. */
  int32_t index;        /* These two are only shown to people: its place, as the node plugin counts, */
  scoria_str model;     /* and its product name, which may be empty. */
  /* Since 1.1. It is not `healthy` only because it is to take no more pods. Those on it get no event. */
  uint32_t cordoned;
  uint32_t padding;
} scoria_card_spec;

/* One container's part of one card. [plugin, callback] from a backend, and [host, call] to it. */
typedef struct scoria_grant {
  uint32_t container;
  uint32_t card; /* In the inventory. */
  int32_t slots;
  int32_t memory;
  int32_t cores;
  uint32_t tag; /* The backend's own, such as a profile or a class of service. */
  /* Bits for the fixed parts of a card, such as MIG slices. No two pods hold the same. */
  uint64_t partitions;
} scoria_grant;

/* What one pod holds of one card: the most that its containers need at any one time. [host, call] */
typedef struct scoria_tenant {
  const scoria_pod* pod;
  int32_t slots;
  int32_t memory;
  int32_t cores;
  uint32_t tag; /* Of its last grant on the card. */
  uint64_t partitions;
} scoria_tenant;

/* A card and its present use, trials included. [host, call] */
typedef struct scoria_card {
  int32_t slots;
  int32_t memory;
  int32_t cores;
  uint32_t healthy;
  int32_t used_slots;
  int32_t used_memory;
  int32_t used_cores;
  uint32_t tenant_count;
  uint64_t used_partitions;
  const scoria_tenant* tenants;
} scoria_card;

/* One node's cards of one chip model. [host, call] */
typedef struct scoria_inventory {
  uint32_t struct_size;
  uint32_t card_count; /* 0 for the vendor's plain device plugin, which hands out whole cards by count. */
  const scoria_card* cards;
  const scoria_card_spec* const* specs; /* One for each card. */
  const scoria_node* node;
  const void* detail;             /* What `discover` returned, so perhaps NULL. */
  scoria_resource count_resource; /* It also tells chip models apart. */
  uint64_t idle_likeness; /* Since 1.1. What `discover` gave as `likeness`, or 0 while a card has a tenant. */
} scoria_inventory;

/* [host, call] */
typedef struct scoria_discover_args {
  uint32_t struct_size;
  const scoria_node* node;
  void* sink;
  void (*add_card)(void* sink, const scoria_card_spec* card);
  void* detail; /* Out: whatever else the backend read, such as links, or NULL. [plugin, release] */
  /* Since 1.1. Out: the cards depend on the annotations of the node's pods. So discover the node again when a
   * pod that asks for this chip is seen bound to it, and whenever that pod's annotations change. */
  uint32_t follows_pods;
  /* Since 1.1. Out: this node's plugin knows no lock, so here the chip's protocol, if it has a lock, is
   * SCORIA_HANDOVER_IN_TURN. */
  uint32_t has_no_lock;
  /* Since 1.1. Out: 0, or a hash of all that `fit` and `propose` read of the node except its cards' ids. For
   * a shape that `ignores_ids`, the host asks about only one of the idle inventories that have the same. */
  uint64_t likeness;
} scoria_discover_args;

/* What holds for a shape on every node, above all the least that it can be charged. [host, call] */
typedef struct scoria_least_charge_args {
  uint32_t struct_size;
  uint32_t whole_cards; /* Out: a plain device plugin could serve it. */
  const void* prepared;
  int64_t memory;         /* Out, in the unit of the memory resource. */
  int64_t memory_percent; /* Out: on top of that, in per cent of one card. */
  int64_t cores;          /* Out, in the unit of the cores resource. */
  /* Since 1.1. Out: the pod or the operator has asked for a policy. A score plugin that ranks cards then
   * gives the node no score, and the score of `fit` takes its place, at a hundred times the backend's weight.
   */
  uint32_t has_policy;
  uint32_t ignores_ids; /* Since 1.1. Out: see scoria_discover_args.likeness. */
} scoria_least_charge_args;

/* [host, call] */
typedef struct scoria_fit_args {
  uint32_t struct_size;
  uint32_t count;
  const void* prepared;
  const scoria_inventory* const* inventories;
  scoria_reason* reasons; /* Out, as for a predicate. */
  int32_t* scores;        /* Out, as for a score. */
  /* Since 1.1. A score plugin ranks this shape's cards. A node policy that nobody has asked for should then
   * use only a small part of the range of scores. */
  uint32_t is_ranked;
  uint32_t padding;
} scoria_fit_args;

/* [host, call] */
typedef struct scoria_propose_args {
  uint32_t struct_size;
  uint32_t limit; /* Of proposals. */
  const void* prepared;
  const scoria_inventory* inventory;
  void* sink;
  /* One way to serve the whole pod, ordered by container. */
  void (*add_proposal)(void* sink, const scoria_grant* grants, size_t count);
  /* A score plugin chooses among them. So leave out those that differ from an earlier one only by cards that
   * are equally large and equally full, and those that a policy rules out which was asked for. */
  uint32_t for_ranking;
} scoria_propose_args;

/* [host, call] */
typedef struct scoria_encode_args {
  uint32_t struct_size;
  /* Out: the node plugin loses the lock between this pod's containers and must then guess, so bind it only
   * when no other device pod is starting on the node. */
  uint32_t needs_quiet_node;
  const scoria_pod* pod;
  const void* prepared;
  const scoria_inventory* inventory;
  const scoria_grant* grants;
  size_t grant_count;
  void* sink;
  void (*annotate)(void* sink, scoria_str key, scoria_str value);
  void (*label)(void* sink, scoria_str key, scoria_str value);
  /* Since 1.1. The cluster's time in Unix nanoseconds, raised so that it is later than that of every earlier
   * placement. It is for node plugins that serve the pod with the oldest stamp. It may be 0 in a trial. */
  int64_t stamp;
} scoria_encode_args;

/* [host, call] */
typedef struct scoria_decode_args {
  uint32_t struct_size;
  const scoria_pod* pod;
  /* As when the pod was bound, or NULL. Its owner can edit the pod's own, so read those only for what the
   * node plugin adds later, and with `follows_pods`. */
  const scoria_value* annotations;
  const scoria_inventory* inventory;
  void* sink;
  void (*add_grant)(void* sink, const scoria_grant* grant);
  /* Since 1.1. Call it for each entry whose card the inventory lacks. Otherwise a record with too few grants
   * counts as edited, and the node gives out no card of the chip while the pod runs. */
  void (*skip_card)(void* sink);
} scoria_decode_args;

/* [host, call] */
typedef struct scoria_handover_args {
  uint32_t struct_size;
  uint32_t finished; /* Out: the node plugin has served every container, or has given up. */
  const scoria_pod* pod;
} scoria_handover_args;

/* The changes that only an admission webhook can make. Setting what is already so changes nothing.
 * [host, call] */
typedef struct scoria_mutate_args {
  uint32_t struct_size;
  const scoria_pod* pod; /* Not yet created: it has its JSON, perhaps a name, no job, and empty amounts. */
  void* sink;
  /* Sets both the limit and the request. */
  void (*set_resource)(void* sink, uint32_t container, scoria_str resource, int64_t amount);
  /* Replaces any variable of that name. */
  void (*set_env)(void* sink, uint32_t container, scoria_str name, scoria_str value);
  void (*set_runtime_class)(void* sink, scoria_str name);
  void (*annotate)(void* sink, scoria_str key, scoria_str value);
} scoria_mutate_args;

/* How the node plugin tells which pod an Allocate call is for. */
enum {
  SCORIA_HANDOVER_FREE = 0,      /* It needs no help. */
  SCORIA_HANDOVER_TIME_LOCK = 1, /* One pod at a time, under a node annotation that holds an RFC 3339 time. */
  SCORIA_HANDOVER_OWNER_LOCK = 2, /* The same, with "<time>,<namespace>,<pod>". */
  SCORIA_HANDOVER_IN_TURN = 3     /* One pod at a time, with no lock. */
};

/* One chip model. It concerns the pods that request any of its resources. [plugin, instance] */
typedef struct scoria_chip {
  uint32_t struct_size;
  uint32_t handover_protocol; /* One of SCORIA_HANDOVER_*. */
  void* self;                 /* The first argument of each function of scoria_device and its shaper. */
  scoria_str name;            /* As messages call it. */
  scoria_str count_resource;  /* No two chips may share a resource. */
  scoria_str memory_resource; /* This and the next may be empty. */
  scoria_str cores_resource;
  const scoria_str* option_resources; /* They only qualify a request, such as a percentage. Never charged. */
  size_t option_count;
  scoria_str lock_annotation; /* On the node, for the two protocols that have a lock. */
  int64_t lock_seconds; /* After this long, a lock or an unfinished handover no longer blocks the node. */
  /* The node annotation that lists the cards, if there is one. `scoria plugin verify` makes nodes with it. */
  scoria_str register_annotation;
  /* Since 1.1, and may be empty. The memory or cores resource, if the node plugin advertises that and not the
   * count. A node that lists it without the count is discovered too. While it is above 0 there, the host
   * takes the slots of the node's cards for its allocatable count. */
  scoria_str advertised_resource;
  /* Since 1.1, and may be empty. The pod annotation with the devices that are yet to be handed over, if the
   * node plugin would also take it from a pod that has ended or is running. Before each Binding, the host
   * empties it on the node's pods that are past admission. It needs a protocol other than
   * SCORIA_HANDOVER_FREE. */
  scoria_str stale_list_annotation;
} scoria_chip;

/* [plugin, instance] */
typedef struct scoria_device {
  uint32_t struct_size;
  uint32_t chip_count;
  const scoria_chip* const* chips;
  const scoria_shaper* shaper; /* The host itself signs each container's resources. Never volatile. */

  /* Called for nodes that list the count or the advertised resource, whenever they change. No card means
   * the plain device plugin. SCORIA_REFUSE makes the node's devices unusable. */
  scoria_status (*discover)(void* chip, scoria_discover_args* args);
  /* Optional. Once for each `detail` that is not NULL. */
  void (*release_detail)(void* chip, void* detail);

  /* Lets the host refuse a pod by quota before it looks at any node. */
  scoria_status (*least_charge)(void* chip, scoria_least_charge_args* args);

  /* Refuses exactly those inventories with cards for which `propose` would offer nothing, and scores the
   * rest. Plain ones are only scored. */
  scoria_status (*fit)(void* chip, const scoria_fit_args* args);

  /* Best first. */
  scoria_status (*propose)(void* chip, const scoria_propose_args* args);

  /* The annotations and labels that tell the node plugin of the chosen proposal. */
  scoria_status (*encode)(void* chip, scoria_encode_args* args);

  /* The inverse of `encode`. Skips cards that the inventory lacks. SCORIA_REFUSE for a malformed record. */
  scoria_status (*decode)(void* chip, const scoria_decode_args* args);

  /* Is the node plugin done with this bound pod, so that the next may follow? */
  scoria_status (*handover)(void* chip, scoria_handover_args* args);

  /* Optional. Called for every new pod, with or without cards, and again with the changed pod until nothing
   * changes, at most four times in all. SCORIA_REFUSE denies the pod. */
  scoria_status (*mutate)(void* chip, const scoria_mutate_args* args);
} scoria_device;

#endif
