/* Since 1.1. The upkeep hook: a plugin's timer, its durable state and its metrics. */
#ifndef SCORIA_ABI_UPKEEP_H
#define SCORIA_ABI_UPKEEP_H

#include "scoria/abi/host.h"

#define SCORIA_UPKEEP "scoria.upkeep/1"

/* The most that one plugin's state may take, in bytes of JSON. */
enum { SCORIA_MAX_STATE = 262144 };

/* [host, call] */
typedef struct scoria_timer_args {
  uint32_t struct_size;
  int64_t due; /* The time that was set. The clock may be well past it. */
} scoria_timer_args;

/* [host, call] */
typedef struct scoria_save_args {
  uint32_t struct_size;
  void* sink;
  void (*write)(void* sink, scoria_str json); /* Call it once, with one JSON value. */
} scoria_save_args;

/* [host, call] */
typedef struct scoria_restore_args {
  uint32_t struct_size;
  const scoria_value* state; /* What `save` wrote, perhaps in another version of the plugin. */
  int64_t saved;             /* When it did. Nobody may have been scheduling since. */
} scoria_restore_args;

/* One sample of the family scoria_plugin_NAME, to which the host adds the label `plugin`. Names are made of
 * a-z, 0-9 and underscores, and start with a letter. [plugin, callback] */
typedef struct scoria_metric {
  uint32_t struct_size;
  uint32_t is_counter;
  scoria_str name;
  scoria_str help;
  const scoria_str* labels; /* A name and a value in turn, so twice `label_count` texts. */
  size_t label_count;
  double value;
} scoria_metric;

/* [host, call] */
typedef struct scoria_report_args {
  uint32_t struct_size;
  void* sink;
  void (*add)(void* sink, const scoria_metric* metric);
} scoria_report_args;

/* Any function may be NULL, but `save` and `restore` go together. [plugin, instance] */
typedef struct scoria_upkeep {
  uint32_t struct_size;
  /* See scoria_host.set_timer. */
  scoria_status (*timer)(void* self, const scoria_timer_args* args);
  /* Writes what must survive a restart, a reload and a failover. It changes no answer of the plugin. */
  scoria_status (*save)(void* self, const scoria_save_args* args);
  /* Replaces the plugin's state. It is called once the plugin has seen the cluster and before any decision,
   * and perhaps more than once. After SCORIA_REFUSE the host leaves the stored state as it is, and saves no
   * other. */
  scoria_status (*restore)(void* self, const scoria_restore_args* args);
  /* Called for each scrape of /metrics. It changes no answer of the plugin. */
  scoria_status (*report)(void* self, const scoria_report_args* args);
} scoria_upkeep;

#endif
