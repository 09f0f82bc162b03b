#include <re2/re2.h>

#include "cel.hpp"

namespace scoria::cel {
namespace {

/// The API server lets no attribute be longer.
constexpr int64_t ordinary_length = 64;

struct Measures {
  void add(const Term& term) {
    ++steps;
    if (term.pattern) steps += std::ssize(term.pattern->pattern()) + 2 * int64_t{term.pattern->ProgramSize()};
    if (const auto* words = std::get_if<std::string>(&term.literal))
      longest_string = std::max<int64_t>(longest_string, std::ssize(*words));
    if (term.kind == Term::List) longest_list = std::max<int64_t>(longest_list, std::ssize(term.operands));
    if (term.function != nullptr && term.function->name == "in" && term.operands.back().kind != Term::List)
      ++searches;
    for (const Term& operand : term.operands) add(operand);
  }

  int64_t steps = 0;
  int64_t searches = 0;  ///< In lists that are written elsewhere, and so have not paid for them.
  int64_t longest_list = 0;
  int64_t longest_string = 1;
};

}  // namespace

int64_t cost_of(const Term& term) {
  Measures measures;
  measures.add(term);
  // A variable can bring the longest string to every step.
  const int64_t each = (measures.longest_string + ordinary_length - 1) / ordinary_length;
  return (measures.steps + measures.searches * measures.longest_list) * each;
}

}  // namespace scoria::cel
