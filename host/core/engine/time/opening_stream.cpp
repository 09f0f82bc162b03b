#include "core/engine/time/opening_stream.hpp"

#include "core/engine/time/maintenance.hpp"

namespace scoria::host {

OpeningStream::OpeningStream(EngineContext& context, OpeningIndex& index, const Job& job, int32_t copies,
                             PlanScope scope)
    : context_(context), index_(index), job_(job), copies_(copies), scope_(scope) {
  // The index knows neither which nodes the job has, nor who has borrowed from it.
  if (job.reservation) {
    for (const auto& [node, accelerators] : job.reservation->nodes) visit(node, false);
  }
  for (const std::string& uid : job.borrowers) {
    const Pod* pod = find_in(context.cluster.pods, uid);
    if (pod != nullptr && takes_room(pod->state())) visit(pod->allocation.node->index, true);
  }
}

void OpeningStream::visit(NodeIndex index, bool is_new) {
  const Node* node = context_.cluster.nodes.at(index);
  if (!visited_.insert(index).second || node == nullptr) return;
  const auto is_of_another_queue = [this](const Job* holder) { return holder->queue != job_.queue; };
  if (scope_ != PlanScope::AllNodes &&
      std::ranges::any_of(context_.timetable.holders_on(*node), is_of_another_queue))
    return;
  Rest rest = index_.openings_on(*node, &job_, copies_);
  const auto meets_maintenance = [&](const Opening& opening) {
    const Millis start =
        opening.wait.is_known() ? std::max(opening.wait.until, context_.now()) : context_.now();
    return !ends_before_maintenance(context_.settings, **job_.pending.begin(), *node, start);
  };
  rest.erase(std::ranges::find_if(rest, meets_maintenance), rest.end());
  for (Opening& opening : rest) opening.is_new = is_new;
  std::ranges::reverse(rest);
  push(std::move(rest));
}

void OpeningStream::push(Rest rest) {
  if (rest.empty()) return;
  heap_.push_back(std::move(rest));
  std::ranges::push_heap(heap_, comes_later);
}

std::optional<Opening> OpeningStream::next() {
  for (; entry_ != entries_.end() && (heap_.empty() || *entry_ < heap_.front().back()); ++entry_)
    visit(entry_->node, true);
  if (heap_.empty()) return std::nullopt;
  std::ranges::pop_heap(heap_, comes_later);
  Rest rest = std::move(heap_.back());
  heap_.pop_back();
  Opening opening = std::move(rest.back());
  rest.pop_back();
  push(std::move(rest));
  return opening;
}

}  // namespace scoria::host
