// The subset of CEL that docs/dra.md describes. It builds no long strings and loops only over short ranges,
// so the time that an expression takes is known before it runs.
#pragma once

#include "cel_functions.hpp"
#include "cel_lexer.hpp"

namespace re2 {
class RE2;
}

namespace scoria::cel {

struct Term {
  enum Kind : uint8_t {
    Literal,
    Driver,
    Attributes,
    Capacity,
    Shareable,
    Variable,
    Bind,
    List,
    And,
    Or,
    Exists,
    All,
    Choice,
    OrValue,
    OrOptional,
    Match,
    Call
  };

  bool is_loop() const { return kind == Exists || kind == All; }

  Kind kind = Literal;
  std::vector<Term> operands;
  Datum literal;
  size_t slot = 0;  ///< Of a Variable: how many bindings enclose its own.
  const Function* function = nullptr;
  std::shared_ptr<const re2::RE2> pattern;
  int height = 1;
};

/// Throws Unreadable.
Term parse(std::string_view source);

/// A bound on the work of one evaluation, in steps of about one operator each.
int64_t cost_of(const Term& term);

/// A bool or an Error.
Datum evaluate(const Term& term, const Subject& device);

}  // namespace scoria::cel
