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

template <typename Map>
std::shared_ptr<const List> keys_of(const Map& map) {
  List keys;
  for (const auto& entry : map) keys.items.emplace_back(entry.first);
  return std::make_shared<const List>(std::move(keys));
}

/// Returns null for a value that no loop can go over.
std::shared_ptr<const List> range_of(const Datum& value) {
  if (const auto* names = std::get_if<const Names*>(&value)) return keys_of((*names)->values);
  if (const auto* domains = std::get_if<const Domains*>(&value)) return keys_of((*domains)->names);
  const auto* list = std::get_if<std::shared_ptr<const List>>(&value);
  return list != nullptr ? *list : nullptr;
}

/// One value that settles the result outweighs errors on either side of it.
template <typename Items, typename ValueOf>
Datum settle(bool settling, const Items& items, std::string_view function, const ValueOf& value_of) {
  Datum result = !settling;
  for (const auto& item : items) {
    const Datum value = value_of(item);
    const bool* truth = std::get_if<bool>(&value);
    if (truth != nullptr && *truth == settling) return settling;
    if (truth == nullptr && std::holds_alternative<bool>(result)) result = blame(value, function);
  }
  return result;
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
      case Term::Shareable:
        return device_.shareable;
      case Term::Variable:
        return variables_[term.slot];
      case Term::Bind:
        return with_variable(value_of(term.operands[0]), term.operands[1]);
      case Term::And:
      case Term::Or:
        return logic(term);
      case Term::Exists:
      case Term::All:
        return loop(term);
      case Term::OrValue:
      case Term::OrOptional:
        return fall_back(term);
      case Term::Choice:
        return choose(term);
      case Term::Match:
        return match(term);
      default:
        return call(term);
    }
  }

 private:
  Datum with_variable(Datum variable, const Term& body) {
    variables_.push_back(std::move(variable));
    Datum value = value_of(body);
    variables_.pop_back();
    return value;
  }

  Datum logic(const Term& term) {
    return settle(term.kind == Term::Or, term.operands, "&& or ||",
                  [this](const Term& operand) { return value_of(operand); });
  }

  Datum loop(const Term& term) {
    const std::string_view name = term.kind == Term::Exists ? ".exists" : ".all";
    const Datum receiver = value_of(term.operands[0]);
    const std::shared_ptr<const List> range = range_of(receiver);
    if (!range) return blame(receiver, name);
    return settle(term.kind == Term::Exists, range->items, name,
                  [&](const Datum& item) { return with_variable(item, term.operands[1]); });
  }

  /// The alternative is evaluated only if it is needed, so its errors count only then.
  Datum fall_back(const Term& term) {
    Datum receiver = value_of(term.operands[0]);
    const auto* optional = std::get_if<Optional>(&receiver);
    if (optional == nullptr) return blame(receiver, term.kind == Term::OrValue ? ".orValue" : ".or");
    if (!optional->content) return value_of(term.operands[1]);
    if (term.kind == Term::OrValue) return optional->content->items.front();
    return receiver;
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
