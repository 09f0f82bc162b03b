/* The predicate and score hooks, and the shapes that let the host cache their answers.
 *
 * Pods whose requests and signatures are all equal share a shape. The host prepares a shape once, asks about
 * every node once, and from then on asks only about nodes that have changed. */
#ifndef SCORIA_ABI_NODES_H
#define SCORIA_ABI_NODES_H

#include "scoria/abi/host.h"

#define SCORIA_PREDICATE "scoria.predicate/1"
#define SCORIA_SCORE "scoria.score/1"

#define SCORIA_MAX_SCORE 1000000

/* [host, call] */
typedef struct scoria_sign_args {
  uint32_t struct_size;
  const scoria_pod* pod;
  void* sink; /* The first argument of the callbacks, here and in every struct that has one. */
  void (*write_text)(void* sink, scoria_str text);
  void (*write_value)(void* sink, const scoria_value* value); /* It may be NULL. */
} scoria_sign_args;

/* [host, call] */
typedef struct scoria_prepare_args {
  uint32_t struct_size;
  /* Out. 0 promises that an answer depends only on the shape, that node and the pods on it. Otherwise the
   * host asks afresh for every pod. */
  uint32_t is_volatile;
  const scoria_pod* pod; /* The shape outlives it: copy what is needed. */
  void* prepared;        /* Out. May be NULL. [plugin, release] */
} scoria_prepare_args;

/* [plugin, instance] */
typedef struct scoria_shaper {
  uint32_t struct_size;

  /* Writes all that prepare reads of the pod and its job, except pod->request. Called for every pod, so keep
   * it cheap. SCORIA_SKIP if the hook has nothing to say about this pod. */
  scoria_status (*sign)(void* self, const scoria_sign_args* args);

  /* SCORIA_SKIP as above. SCORIA_REFUSE if no node could run such a pod; that becomes its reason to wait. */
  scoria_status (*prepare)(void* self, scoria_prepare_args* args);

  /* Optional. Once for each `prepared` that is not NULL. */
  void (*release)(void* self, void* prepared);
} scoria_shaper;

/* [host, call] */
typedef struct scoria_filter_args {
  uint32_t struct_size;
  uint32_t count;
  const void* prepared;   /* From `prepare`, here and in every struct that has one. */
  const uint32_t* nodes;  /* `count` indexes of nodes that are present. */
  scoria_reason* reasons; /* Out, one per node: 0, or a code from scoria_host.reason. */
} scoria_filter_args;

/* Which of these nodes may run the pod? [plugin, instance] */
typedef struct scoria_predicate {
  uint32_t struct_size;
  const scoria_shaper* shaper;
  scoria_status (*filter)(void* self, const scoria_filter_args* args);
} scoria_predicate;

/* [host, call] */
typedef struct scoria_score_args {
  uint32_t struct_size;
  uint32_t count;
  const void* prepared;
  const uint32_t* nodes;
  int32_t* scores; /* Out, one per node: 0 to SCORIA_MAX_SCORE, and higher is better. */
} scoria_score_args;

/* One way in which a backend could serve a pod on one node. [host, call] */
typedef struct scoria_offer {
  const struct scoria_inventory* inventory; /* Without the pod. */
  /* Those that last, so none of an init container. None at all for a plain device plugin. */
  const struct scoria_grant* grants;
  size_t grant_count;
} scoria_offer;

/* [host, call] */
typedef struct scoria_rank_args {
  uint32_t struct_size;
  uint32_t count;
  const void* prepared;
  const scoria_offer* offers; /* `count` of them. Those of one inventory are side by side. */
  int32_t* scores;            /* Out, as above. */
} scoria_rank_args;

/* How good is each of these nodes? A score must not depend on which others are in the batch.
 * [plugin, instance] */
typedef struct scoria_score {
  uint32_t struct_size;
  const scoria_shaper* shaper;
  scoria_status (*score)(void* self, const scoria_score_args* args);

  /* Optional. It takes the place of `score` for a pod with cards. The pod gets the cards whose weighted
   * scores add up to most, or the backend's choice of equal ones, and their score is the node's. With several
   * chip models it is the mean of theirs. */
  scoria_status (*rank)(void* self, const scoria_rank_args* args);
} scoria_score;

#endif
