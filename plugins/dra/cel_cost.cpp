#include <re2/re2.h>

#include "cel.hpp"

namespace scoria::cel {
namespace {

/// The API server lets no attribute be longer.
constexpr int64_t ordinary_length = 64;

/// It lets no device have more attributes and capacities.
constexpr int64_t most_names = 32;

/// Counting stops here, so that nested loops cannot overflow it.
constexpr int64_t countless = 1'000'000'000;

struct Measures {
  void add(const Term& term) {
    if (const auto* words = std::get_if<std::string>(&term.literal))
      longest_string = std::max<int64_t>(longest_string, std::ssize(*words));
    if (term.kind == Term::List) longest_list = std::max<int64_t>(longest_list, std::ssize(term.operands));
    for (const Term& operand : term.operands) add(operand);
  }

  int64_t steps_of(const Term& term) const {
    if (term.is_loop()) {
      const Term& range = term.operands[0];
      const int64_t rounds =
          range.kind == Term::List ? std::ssize(range.operands) : std::max(longest_list, most_names);
      return std::min(countless, 1 + steps_of(range) + rounds * steps_of(term.operands[1]));
    }
    int64_t steps = 1;
    if (term.pattern) steps += std::ssize(term.pattern->pattern()) + 2 * int64_t{term.pattern->ProgramSize()};
    // A list that is written elsewhere has not paid for being searched.
    if (term.function != nullptr && term.function->name == "in" && term.operands.back().kind != Term::List)
      steps += longest_list;
    for (const Term& operand : term.operands) steps += steps_of(operand);
    return std::min(countless, steps);
  }

  int64_t longest_list = 0;
  int64_t longest_string = 1;
};

}  // namespace

int64_t cost_of(const Term& term) {
  Measures measures;
  measures.add(term);
  // A variable can bring the longest string to every step.
  const int64_t each = (measures.longest_string + ordinary_length - 1) / ordinary_length;
  return measures.steps_of(term) * each;
}

}  // namespace scoria::cel
