#include "cli/commands.hpp"
#include "cli/flags/inquiry_options.hpp"
#include "cli/support/batch_heap.hpp"

namespace scoria::host {

void queues(CommandLine& line) {
  InquiryOptions options(line);
  if (!line.parse()) return;

  use_batch_heap();
  Survey survey(options.survey);
  const Scene scene = survey.load_whole();
  options.show(list_queues(scene), scene.basis);
}

}  // namespace scoria::host
