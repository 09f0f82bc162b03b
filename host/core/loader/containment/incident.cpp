#include "core/loader/containment/incident.hpp"

#include <cstring>

#include "base/carry_over.hpp"
#include "core/loader/containment/restart.hpp"

namespace scoria::host {
namespace {

constexpr std::string_view incident_records = "incident";

/// The next process is the same program, so it can read this part of a record as bytes.
struct IncidentFacts {
  Millis time = 0;
  SubjectKeys keys;

  std::string_view bytes() const { return {reinterpret_cast<const char*>(this), sizeof *this}; }
};

}  // namespace

bool record_incident(const Subject& subject, const char* hook, const char* what) {
  const IncidentFacts facts{time_since_boot(), keys_of(subject)};
  return carry_over(incident_records, {subject.version, hook, what, facts.bytes()});
}

void record_recovery(std::string_view version, std::string_view hook) {
  const IncidentFacts facts{time_since_boot()};
  carry_over(incident_records, {version, hook, "", facts.bytes()});
  carried_over(incident_records)
      .push_back({std::string(version), std::string(hook), "", std::string(facts.bytes())});
}

std::vector<Incident> incident_history() {
  const std::vector<CarriedRecord>& records = carried_over(incident_records);
  std::vector<Incident> history;
  history.reserve(records.size());
  for (const CarriedRecord& record : records) {
    IncidentFacts facts;
    std::memcpy(&facts, record[3].data(), sizeof facts);
    history.push_back({record[0], record[1], record[2], facts.time, facts.keys});
  }
  return history;
}

}  // namespace scoria::host
