/* What the backend's files share. It keeps no usage: the host passes that in with each call. */
#ifndef CNPU_BACKEND_H
#define CNPU_BACKEND_H

#include "values.h"

#define CHIP_NAME "cnpu"
#define COUNT_RESOURCE "example.com/cnpu"
#define MEMORY_RESOURCE "example.com/cnpu-memory"
#define REGISTER_ANNOTATION "example.com/cnpu-register"
#define ALLOCATED_ANNOTATION "hami.io/cnpu-devices-allocated"
#define TO_ALLOCATE_ANNOTATION "hami.io/cnpu-devices-to-allocate"

enum { MOST_CARDS = 64 /* On a node. */, MOST_GRANTS = 256 /* For a pod. */ };

/* One instance. It is the `self` of every hook. */
typedef struct backend {
  const scoria_host* host;
  bool packs_cards;
  bool packs_nodes;
  scoria_reason unsuitable;
  scoria_reason crowded;
  scoria_chip chip;
  const scoria_chip* chips[1];
  scoria_device device;
} backend;

/* What one container asks for. */
typedef struct demand {
  uint32_t container;
  int32_t count;
  int32_t memory; /* MiB of each card, or 0 for all of it. */
  bool transient; /* An init container that ends before the next container starts. */
} demand;

/* What `prepare` makes, once for all pods that look alike. */
typedef struct request {
  size_t size;
  demand demands[];
} request;

static inline scoria_status refuse(const backend* self, const char* message) {
  self->host->explain(self->host->context, str(message));
  return SCORIA_REFUSE;
}

/* Containers are numbered with the init containers first. */
static inline uint32_t container_count(const scoria_pod* pod) {
  return item_count(member(pod->spec, "initContainers")) + item_count(member(pod->spec, "containers"));
}

/* request.c */
scoria_status cnpu_sign(void* self, const scoria_sign_args* args);
scoria_status cnpu_prepare(void* self, scoria_prepare_args* args);
void cnpu_release(void* self, void* prepared);
scoria_status cnpu_least_charge(void* self, scoria_least_charge_args* args);

/* placement.c */
scoria_status cnpu_fit(void* self, const scoria_fit_args* args);
scoria_status cnpu_propose(void* self, const scoria_propose_args* args);

/* annotations.c */
scoria_status cnpu_discover(void* self, scoria_discover_args* args);
scoria_status cnpu_encode(void* self, scoria_encode_args* args);
scoria_status cnpu_decode(void* self, const scoria_decode_args* args);
scoria_status cnpu_handover(void* self, scoria_handover_args* args);

#endif
