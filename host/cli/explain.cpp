#include "base/input_error.hpp"
#include "cli/commands.hpp"
#include "cli/flags/inquiry_options.hpp"
#include "cli/support/batch_heap.hpp"
#include "tools/inquiry/explanation.hpp"

namespace scoria::host {

void explain(CommandLine& line) {
  std::string kind;
  std::string word;
  std::string chosen_namespace;
  line.leading_operand("[KIND]", kind);
  line.operand("NAME", word);
  line.option("namespace,n", "NAME", "Its namespace (default: the context's, or default)", chosen_namespace);
  InquiryOptions options(line);
  line.footnote(
      "KIND/NAME is the same. KIND is pod, podgroup, vcjob, pytorchjob, mpijob, rayjob, raycluster, jobset,\n"
      "leaderworkerset, job, deployment, statefulset, replicaset or daemonset.");
  if (!line.parse()) return;

  use_batch_heap();
  Survey survey(options.survey);
  const std::vector<Target> readings = readings_of(word, chosen_namespace, survey.usual_namespace(), kind);
  const Target& first = readings.front();
  std::vector namespaces{first.namespace_name};
  if (readings.back().namespace_name != first.namespace_name)
    namespaces.push_back(readings.back().namespace_name);
  const Scene scene = survey.load(namespaces);
  const std::optional<ExplainedObject> subject =
      find_subject(scene, readings, std::bind_front(&Survey::fetch, &survey));
  // Without the list of pods, nobody can tell that a name does not exist, or that a workload has no pods.
  const Target& target = subject ? subject->target : first;
  const std::string refusal = survey.pods_refusal(target.namespace_name);
  if (!refusal.empty() && (!subject || target.kind != pod_target)) throw std::runtime_error(refusal);
  if (!subject) {
    const bool names_kind = readings.size() != target_kinds.size();
    throw InputError(concat("there is no ", names_kind ? first.kind->title : "pod, PodGroup or workload", " ",
                            full_name(first), scene.basis.predicts() ? "" : " that you may read"));
  }
  const Explanation explanation = explanation_of(scene, *subject);
  print(options.format == "json" ? explanation.json() : explanation.text());
}

}  // namespace scoria::host
