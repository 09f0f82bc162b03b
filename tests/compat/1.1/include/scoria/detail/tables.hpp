// The C tables over the interfaces of "scoria/hooks.hpp". Plugins do not use this file directly.
#pragma once

#include <exception>
#include <forward_list>

#include "scoria/hooks.hpp"

namespace scoria::detail {

/// No exception may cross into the host.
template <typename Call>
scoria_status guard(Host host, const Call& call) noexcept {
  try {
    return call();
  } catch (const Refusal& refusal) {
    host.explain(refusal.what());
    return SCORIA_REFUSE;
  } catch (const std::exception& error) {
    host.explain(error.what());
  } catch (...) {
    host.explain("unknown exception");
  }
  return SCORIA_FAULT;
}

/// What `self` points to.
template <typename P>
struct Instance {
  Instance(Host services, Value arguments) : host(services), plugin(services, arguments) {}
  Host host;
  P plugin;
};

inline scoria_status status_of(Host /*host*/, bool yes) {
  return yes ? SCORIA_OK : SCORIA_REFUSE;
}

inline scoria_status status_of(Host /*host*/, scoria_status status) {
  return status;
}

inline scoria_status status_of(Host host, const Objection& objection) {
  if (objection) host.explain(*objection);
  return status_of(host, !objection);
}

/// Makes a C function of a lambda that takes the plugin and the call's arguments.
template <typename Self, typename Lambda>
struct Hook {
  template <typename Args>
  static scoria_status call(void* self, Args* args) noexcept {
    Self& instance = *static_cast<Self*>(self);
    return guard(instance.host, [&]() -> scoria_status {
      if constexpr (std::is_void_v<decltype(Lambda{}(instance.plugin, *args))>) {
        Lambda{}(instance.plugin, *args);
        return SCORIA_OK;
      } else {
        return status_of(instance.host, Lambda{}(instance.plugin, *args));
      }
    });
  }
};

template <typename Self, typename Lambda, typename Args>
void set_hook(scoria_status (*&slot)(void*, Args*), Lambda /*lambda*/) {
  slot = &Hook<Self, Lambda>::template call<Args>;
}

inline scoria_status skip_unless(bool concerned) {
  return concerned ? SCORIA_OK : SCORIA_SKIP;
}

inline scoria_status hand_over(std::unique_ptr<Prepared> prepared, scoria_prepare_args& args) {
  if (!prepared) return SCORIA_SKIP;
  args.is_volatile = prepared->is_volatile() ? 1 : 0;
  args.prepared = prepared.release();
  return SCORIA_OK;
}

template <typename Kind>
const Kind& prepared_as(const void* prepared) {
  return static_cast<const Kind&>(*static_cast<const Prepared*>(prepared));
}

inline scoria_shaper empty_shaper() {
  return {.struct_size = SCORIA_SIZE_THROUGH(scoria_shaper, release),
          .release = [](void* /*self*/, void* prepared) { delete static_cast<Prepared*>(prepared); }};
}

/// The C form of an observer's selections.
class Selections {
 public:
  const scoria_selection* const* of(const ObjectObserver& observer) {
    for (auto kind = static_cast<uint32_t>(list_.size()); kind < observer.kinds().size(); ++kind) {
      Entry& entry = entries_.emplace_front();
      entry.selection = observer.selection(kind);
      for (const std::string& field : entry.selection.fields) entry.fields.push_back(to_abi(field));
      entry.raw = {.struct_size = SCORIA_SIZE_THROUGH(scoria_selection, versions),
                   .field_count = static_cast<uint32_t>(entry.fields.size()),
                   .namespace_name = to_abi(entry.selection.namespace_name),
                   .labels = to_abi(entry.selection.labels),
                   .fields = entry.fields.data(),
                   .versions = to_abi(entry.selection.versions)};
      list_.push_back(&entry.raw);
    }
    return list_.data();
  }

 private:
  struct Entry {
    Selection selection;
    std::vector<scoria_str> fields;
    scoria_selection raw;
  };

  std::forward_list<Entry> entries_;
  std::vector<const scoria_selection*> list_;
};

/// The C form of an observer's polled sources.
class PolledSources {
 public:
  void publish(const ObjectObserver& observer, scoria_observe& table) {
    if (sources_.empty()) {
      sources_ = observer.polled_sources();
      for (const PolledSource& each : sources_) {
        list_.push_back(&raw_.emplace_front(scoria_source{
            SCORIA_SIZE_THROUGH(scoria_source, ca_file), each.interval_seconds, to_abi(each.name),
            to_abi(each.url), to_abi(each.token_file), to_abi(each.ca_file)}));
      }
    }
    table.sources = list_.data();
    table.source_count = list_.size();
  }

 private:
  std::vector<PolledSource> sources_;
  std::forward_list<scoria_source> raw_;
  std::vector<const scoria_source*> list_;
};

/// One instance of plugin P, with a table for each hook that it offers.
template <typename P>
class Tables : public Instance<P> {
 public:
  using Self = Instance<P>;
  using Self::Self;

  const void* extension(std::string_view id) {
    if (id == SCORIA_PREDICATE) return predicate();
    if (id == SCORIA_SCORE) return score();
    if (id == SCORIA_JOB_ORDER) return order();
    if (id == SCORIA_GANG) return gang();
    if (id == SCORIA_VICTIM) return victim();
    if (id == SCORIA_QUOTA) return quota();
    if (id == SCORIA_OBSERVE) return observe();
    if (id == SCORIA_BIND) return bind();
    if (id == SCORIA_SUPPLY) return supply();
    if (id == SCORIA_UPKEEP) return upkeep();
    if constexpr (is<DeviceProvider>) {
      if (id == SCORIA_DEVICE) return this->plugin.device_table();
    }
    return nullptr;
  }

 private:
  template <typename Offer>
  static constexpr bool is = std::derived_from<P, Offer>;

  const void* predicate() {
    if constexpr (is<Predicate>) {
      set_hook<Self>(filter_shaper_.sign, [](P& p, const scoria_sign_args& args) {
        return skip_unless(p.sign_filter(*args.pod, Signature(args)));
      });
      set_hook<Self>(filter_shaper_.prepare, [](P& p, scoria_prepare_args& args) {
        return hand_over(p.prepare_filter(*args.pod), args);
      });
      set_hook<Self>(predicate_.filter, [](P& /*p*/, const scoria_filter_args& args) {
        prepared_as<NodeFilter>(args.prepared).filter({args.nodes, args.count}, {args.reasons, args.count});
      });
    }
    return is<Predicate> ? &predicate_ : nullptr;
  }

  const void* score() {
    if constexpr (is<Scorer>) {
      set_hook<Self>(score_shaper_.sign, [](P& p, const scoria_sign_args& args) {
        return skip_unless(p.sign_score(*args.pod, Signature(args)));
      });
      set_hook<Self>(score_shaper_.prepare, [](P& p, scoria_prepare_args& args) {
        return hand_over(p.prepare_score(*args.pod), args);
      });
      set_hook<Self>(score_.score, [](P& /*p*/, const scoria_score_args& args) {
        prepared_as<NodeScore>(args.prepared).score({args.nodes, args.count}, {args.scores, args.count});
      });
    }
    if constexpr (is<CardScorer>) {
      set_hook<Self>(score_.rank, [](P& /*p*/, const scoria_rank_args& args) {
        prepared_as<CardScore>(args.prepared).rank({args.offers, args.count}, {args.scores, args.count});
      });
    }
    return is<Scorer> ? &score_ : nullptr;
  }

  const void* order() {
    if constexpr (is<QueueOrder>) {
      set_hook<Self>(order_.queue_keys, [](P& p, const scoria_order_args& args) {
        for (uint32_t i = 0; i < args.count; ++i) args.keys[i] = p.queue_key(*args.queues[i]);
      });
      order_.orders_queues_first = static_cast<const QueueOrder&>(this->plugin).orders_queues_first() ? 1 : 0;
    }
    if constexpr (is<JobOrder>) {
      set_hook<Self>(order_.job_keys, [](P& p, const scoria_order_args& args) {
        for (uint32_t i = 0; i < args.count; ++i) args.keys[i] = p.job_key(*args.jobs[i]);
      });
    }
    if constexpr (is<PodOrder>) {
      set_hook<Self>(order_.pod_keys, [](P& p, const scoria_order_args& args) {
        for (uint32_t i = 0; i < args.count; ++i) args.keys[i] = p.pod_key(*args.pods[i]);
      });
    }
    return is<QueueOrder> || is<JobOrder> || is<PodOrder> ? &order_ : nullptr;
  }

  const void* gang() {
    if constexpr (is<GangRule>) {
      set_hook<Self>(gang_.viable, [](P& p, scoria_gang_args& args) { return p.viable(*args.job); });
      set_hook<Self>(gang_.whole, [](P& p, scoria_gang_args& args) { return p.whole(*args.job); });
      set_hook<Self>(gang_.need, [](P& p, scoria_gang_args& args) {
        args.need = p.need(*args.pod, args.pod_started != 0);
      });
    }
    if constexpr (is<SubgroupRule>) {
      set_hook<Self>(gang_.subgroup,
                     [](P& p, scoria_subgroup_args& args) { return skip_unless(p.subgroup(args)); });
    }
    if constexpr (is<DomainRule>) {
      set_hook<Self>(gang_.confines,
                     [](P& p, scoria_gang_args& args) { return skip_unless(p.confines(*args.pod)); });
      set_hook<Self>(gang_.domains,
                     [](P& p, scoria_domain_args& args) { return skip_unless(p.domains(args)); });
    }
    return is<GangRule> || is<SubgroupRule> || is<DomainRule> ? &gang_ : nullptr;
  }

  const void* victim() {
    if constexpr (is<VictimGuard>) {
      set_hook<Self>(victim_.permit, [](P& p, const scoria_victim_args& args) { return p.permit(args); });
    }
    if constexpr (is<MoveRule>) {
      set_hook<Self>(victim_.movable,
                     [](P& p, const scoria_movable_args& args) { return skip_unless(p.movable(*args.pod)); });
    }
    return is<VictimGuard> ? &victim_ : nullptr;
  }

  const void* quota() {
    if constexpr (is<Quota>) {
      set_hook<Self>(quota_.admit, [](P& p, scoria_quota_args& args) { return p.admit(args); });
      set_hook<Self>(quota_.charge, [](P& p, scoria_quota_args& args) { return p.charge(args); });
      quota_.wants_placement = static_cast<const Quota&>(this->plugin).wants_placement() ? 1 : 0;
    }
    if constexpr (is<Shares>) {
      set_hook<Self>(quota_.divide, [](P& p, const scoria_divide_args& args) { p.divide(args); });
      set_hook<Self>(quota_.claim, [](P& p, scoria_quota_args& args) -> Objection {
        Objection objection = p.claim(*args.job, args.amounts);
        if (!objection || args.struct_size < SCORIA_SIZE_THROUGH(scoria_quota_args, ancestor))
          return objection;
        args.ancestor = p.ancestor_covering(*args.job, args.amounts);
        return args.ancestor != nullptr ? std::nullopt : objection;
      });
      set_hook<Self>(quota_.give_back, [](P& p, scoria_quota_args& args) {
        return p.gives_back(*args.job, args.amounts, *args.claimant);
      });
    }
    return is<Quota> || is<Shares> ? &quota_ : nullptr;
  }

  const void* observe() {
    if constexpr (is<ObjectObserver>) {
      const std::span<const scoria_api_kind> kinds = this->plugin.kinds();
      observe_.kinds = kinds.data();
      observe_.kind_count = static_cast<uint32_t>(kinds.size());
      observe_.selections = selections_.of(this->plugin);
      sources_.publish(this->plugin, observe_);
      set_hook<Self>(observe_.object, [](P& p, const scoria_object_args& args) { p.observe_object(args); });
      set_hook<Self>(observe_.access, [](P& p, const scoria_access_args& args) { p.observe_access(args); });
    }
    if constexpr (is<PlacementObserver>) {
      set_hook<Self>(observe_.placement,
                     [](P& p, const scoria_placement_args& args) { p.observe_placement(args); });
    }
    if constexpr (is<ArrivalObserver>) {
      set_hook<Self>(observe_.arrival,
                     [](P& p, const scoria_arrival_args& args) { p.observe_arrival(args); });
    }
    if constexpr (is<DepartureObserver>) {
      set_hook<Self>(observe_.departure,
                     [](P& p, const scoria_departure_args& args) { p.observe_departure(*args.pod); });
    }
    constexpr bool follows_pods = is<PlacementObserver> || is<ArrivalObserver> || is<DepartureObserver>;
    return is<ObjectObserver> || follows_pods ? &observe_ : nullptr;
  }

  const void* bind() {
    if constexpr (is<BindPreparer>) {
      set_hook<Self>(bind_.begin, [](P& p, const scoria_bind_begin_args& args) {
        return skip_unless(p.begin_bind(*args.pod, *args.node));
      });
      set_hook<Self>(bind_.advance, [](P& p, const scoria_bind_step_args& args) {
        p.advance_bind(text(args.uid), BindSteps(args));
      });
      set_hook<Self>(bind_.undo, [](P& p, const scoria_bind_step_args& args) {
        p.undo_bind(text(args.uid), BindSteps(args));
      });
      bind_.end = [](void* self, scoria_str uid) {
        const auto end = [](P& p, scoria_str& ended) { p.end_bind(text(ended)); };
        Hook<Self, decltype(end)>::call(self, &uid);
      };
    }
    return is<BindPreparer> ? &bind_ : nullptr;
  }

  const void* supply() {
    if constexpr (is<Supplier>) {
      set_hook<Self>(supply_.provide, [](P& p, const scoria_provide_args& args) { p.provide(args); });
      set_hook<Self>(supply_.consume,
                     [](P& p, const scoria_consume_args& args) { return skip_unless(p.consume(args)); });
    }
    return is<Supplier> ? &supply_ : nullptr;
  }

  const void* upkeep() {
    if constexpr (is<TimerHandler>)
      set_hook<Self>(upkeep_.timer, [](P& p, const scoria_timer_args& /*args*/) { p.on_timer(); });
    if constexpr (is<StatefulPlugin>) {
      set_hook<Self>(upkeep_.save, [](P& p, const scoria_save_args& args) {
        args.write(args.sink, to_abi(p.save_state()));
      });
      set_hook<Self>(upkeep_.restore,
                     [](P& p, const scoria_restore_args& args) { p.restore_state(args.state, args.saved); });
    }
    if constexpr (is<MetricReporter>) {
      set_hook<Self>(upkeep_.report,
                     [](P& p, const scoria_report_args& args) { p.report_metrics(MetricWriter(args)); });
    }
    return is<TimerHandler> || is<StatefulPlugin> || is<MetricReporter> ? &upkeep_ : nullptr;
  }

  scoria_shaper filter_shaper_ = empty_shaper();
  scoria_shaper score_shaper_ = empty_shaper();
  scoria_predicate predicate_{SCORIA_SIZE_THROUGH(scoria_predicate, filter), &filter_shaper_};
  scoria_score score_{SCORIA_SIZE_THROUGH(scoria_score, rank), &score_shaper_};
  scoria_job_order order_{SCORIA_SIZE_THROUGH(scoria_job_order, padding)};
  scoria_gang gang_{SCORIA_SIZE_THROUGH(scoria_gang, domains)};
  scoria_victim victim_{SCORIA_SIZE_THROUGH(scoria_victim, movable)};
  scoria_quota quota_{SCORIA_SIZE_THROUGH(scoria_quota, padding)};
  scoria_observe observe_{SCORIA_SIZE_THROUGH(scoria_observe, source_count)};
  Selections selections_;
  PolledSources sources_;
  scoria_bind bind_{SCORIA_SIZE_THROUGH(scoria_bind, end)};
  scoria_supply supply_{SCORIA_SIZE_THROUGH(scoria_supply, consume)};
  scoria_upkeep upkeep_{SCORIA_SIZE_THROUGH(scoria_upkeep, report)};
};

}  // namespace scoria::detail
