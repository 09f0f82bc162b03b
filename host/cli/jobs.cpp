#include "base/input_error.hpp"
#include "cli/commands.hpp"
#include "cli/flags/inquiry_options.hpp"
#include "cli/support/batch_heap.hpp"

namespace scoria::host {

void jobs(CommandLine& line) {
  std::string namespace_name;
  std::string queue;
  bool everywhere = false;
  line.option("namespace,n", "NAME", "Only the jobs of this namespace (default: all that you may list)",
              namespace_name);
  line.flag("all-namespaces,A", "The jobs of all namespaces, or an error if you may not list them",
            everywhere);
  line.option("queue", "NAME", "Only the jobs in and below this queue", queue);
  InquiryOptions options(line);
  if (!line.parse()) return;
  if (everywhere && !namespace_name.empty()) throw InputError("jobs: -A and -n exclude each other");

  use_batch_heap();
  Survey survey(options.survey);
  const std::string own = namespace_name.empty() ? survey.usual_namespace() : namespace_name;
  const Scene scene = survey.load(everywhere ? std::vector<std::string>() : std::vector{own});
  if (const std::string refusal = survey.pods_refusal(own); !refusal.empty())
    throw std::runtime_error(refusal);
  options.show(list_jobs(scene, namespace_name, queue), scene.basis);
}

}  // namespace scoria::host
