#include <re2/re2.h>

#include "cel.hpp"

namespace scoria::cel {
namespace {

Error wrong_types(std::string_view function) {
  return {concat("unsupported types for ", function)};
}

/// For a value that should have been of another type. An error stays what it is.
Datum blame(const Datum& value, std::string_view function) {
  return std::holds_alternative<Error>(value) ? value : wrong_types(function);
}

class Evaluator {
 public:
  explicit Evaluator(const Subject& device) : device_(device) {}

  Datum value_of(const Term& term) {
    switch (term.kind) {
      case Term::Literal:
        return term.literal;
      case Term::Driver:
        return device_.driver;
      case Term::Attributes:
        return &device_.attributes;
      case Term::Capacity:
        return &device_.capacity;
      case Term::Variable:
        return variables_[term.slot];
      case Term::Bind:
        return bind(term);
      case Term::And:
      case Term::Or:
        return logic(term);
      case Term::Choice:
        return choose(term);
      case Term::Match:
        return match(term);
      default:
        return call(term);
    }
  }

 private:
  Datum bind(const Term& term) {
    variables_.push_back(value_of(term.operands[0]));
    Datum value = value_of(term.operands[1]);
    variables_.pop_back();
    return value;
  }

  /// One operand that settles the result outweighs errors on either side of it.
  Datum logic(const Term& term) {
    const bool settling = term.kind == Term::Or;
    Datum result = !settling;
    for (const Term& operand : term.operands) {
      const Datum value = value_of(operand);
      const bool* truth = std::get_if<bool>(&value);
      if (truth != nullptr && *truth == settling) return settling;
      if (truth == nullptr && std::holds_alternative<bool>(result)) result = blame(value, "&& or ||");
    }
    return result;
  }

  Datum choose(const Term& term) {
    const Datum condition = value_of(term.operands[0]);
    const bool* truth = std::get_if<bool>(&condition);
    return truth != nullptr ? value_of(term.operands[*truth ? 1 : 2]) : blame(condition, "?:");
  }

  Datum match(const Term& term) {
    const Datum value = value_of(term.operands[0]);
    const auto* words = std::get_if<std::string>(&value);
    return words != nullptr ? RE2::PartialMatch(*words, *term.pattern) : blame(value, ".matches");
  }

  Datum call(const Term& term) {
    std::vector<Datum> values;
    values.reserve(term.operands.size());
    for (const Term& operand : term.operands) {
      values.push_back(value_of(operand));
      if (std::holds_alternative<Error>(values.back())) return values.back();
    }
    if (term.kind == Term::List) return std::make_shared<const List>(List{std::move(values)});
    Result result = term.function->apply(values);
    return result ? std::move(*result) : wrong_types(term.function->name);
  }

  const Subject& device_;
  std::vector<Datum> variables_;
};

}  // namespace

Datum evaluate(const Term& term, const Subject& device) {
  Datum value = Evaluator(device).value_of(term);
  if (std::holds_alternative<bool>(value) || std::holds_alternative<Error>(value)) return value;
  return Error{"the result is no boolean"};
}

}  // namespace scoria::cel
