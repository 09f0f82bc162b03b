#include <re2/re2.h>

#include <array>

#include "cel.hpp"

namespace scoria::cel {
namespace {

constexpr size_t longest_source = size_t{10} * 1024;  // The API server's limit.
constexpr int deepest = 64;
constexpr int64_t most_looped_steps = 1'000'000;
constexpr int most_patterns = 64;
constexpr int64_t most_pattern_bytes = int64_t{256} * 1024;

/// The binary operators above `&&`, the loosest first.
constexpr auto operator_levels = std::to_array<std::string_view>({"== != < <= > >= in", "+ -", "* / %"});

template <typename... Terms>
std::vector<Term> terms_of(Terms... terms) {
  std::vector<Term> list;
  (list.push_back(std::move(terms)), ...);
  return list;
}

class Parser {
 public:
  explicit Parser(std::string_view source) : tokens_(tokens_of(source)) {}

  Term whole() {
    Term term = expression();
    if (next().kind != Token::End) unexpected();
    // This bounds a class's selectors too, whose cost nothing else limits.
    if (has_loops_ && cost_of(term) > most_looped_steps)
      fail(concat("loops of more than ", most_looped_steps, " steps"));
    return term;
  }

 private:
  const Token& next() const { return tokens_[position_]; }
  bool at(std::string_view word) const { return next().kind != Token::String && next().text == word; }

  [[noreturn]] void fail(std::string_view problem) const { throw Unreadable(problem, next().offset); }
  [[noreturn]] void unexpected() const {
    fail(next().kind == Token::End ? "an unexpected end" : concat("an unexpected \"", next().text, "\""));
  }

  bool take(std::string_view word) {
    if (!at(word)) return false;
    ++position_;
    return true;
  }

  void expect(std::string_view word) {
    if (!take(word)) unexpected();
  }

  const Token& name() {
    if (next().kind != Token::Name) unexpected();
    return tokens_[position_++];
  }

  void check_depth(int depth) const {
    if (depth > deepest) fail(concat("more than ", deepest, " levels of nesting"));
  }

  Term join(Term::Kind kind, std::vector<Term> operands) const {
    Term term{.kind = kind, .operands = std::move(operands)};
    for (const Term& operand : term.operands) term.height = std::max(term.height, operand.height + 1);
    check_depth(term.height);
    return term;
  }

  Term call(std::string_view function_name, size_t offset, std::vector<Term> operands) const {
    Term term = join(Term::Call, std::move(operands));
    term.function = find_function(function_name, term.operands.size());
    if (term.function == nullptr) throw Unreadable(concat("an unsupported call of ", function_name), offset);
    return term;
  }

  Term expression() {
    check_depth(++depth_);
    Term term = chain(Term::Or);
    if (take("?")) {
      Term chosen = chain(Term::Or);
      expect(":");
      term = join(Term::Choice, terms_of(std::move(term), std::move(chosen), expression()));
    }
    --depth_;
    return term;
  }

  /// One term with many operands, so that a long list of alternatives is not deep.
  Term chain(Term::Kind kind) {
    std::vector<Term> operands;
    do {
      operands.push_back(kind == Term::Or ? chain(Term::And) : binary(0));
    } while (take(kind == Term::Or ? "||" : "&&"));
    return operands.size() == 1 ? std::move(operands.front()) : join(kind, std::move(operands));
  }

  Term binary(size_t level) {
    if (level == operator_levels.size()) return unary();
    const std::vector<std::string_view> signs = split(operator_levels[level], ' ');
    Term term = binary(level + 1);
    while (std::ranges::any_of(signs, [this](std::string_view sign) { return at(sign); })) {
      const Token& sign = tokens_[position_++];
      term = call(sign.text, sign.offset, terms_of(std::move(term), binary(level + 1)));
    }
    return term;
  }

  Term unary() {
    const size_t first = position_;
    while (at("!") || at("-")) ++position_;
    size_t sign = position_;
    Term term = suffixed(primary());
    while (sign-- > first) term = call(tokens_[sign].text, tokens_[sign].offset, terms_of(std::move(term)));
    return term;
  }

  Term suffixed(Term term) {
    while (true) {
      if (take("[")) {
        const std::string_view function_name = take("?") ? "[?]" : "[]";
        term = call(function_name, next().offset, terms_of(std::move(term), expression()));
        expect("]");
      } else if (!take(".")) {
        return term;
      } else if (take("?")) {
        const Token& field = name();
        term = call("[?]", field.offset, terms_of(std::move(term), Term{.literal = field.text}));
      } else {
        term = selected(std::move(term), name());
      }
    }
  }

  Term selected(Term receiver, const Token& field) {
    if (!take("("))
      return call("[]", field.offset, terms_of(std::move(receiver), Term{.literal = field.text}));
    if (field.text == "matches") return match(std::move(receiver));
    if (field.text == "exists") return loop(Term::Exists, std::move(receiver));
    if (field.text == "all") return loop(Term::All, std::move(receiver));
    if (field.text == "orValue") return fallback(Term::OrValue, std::move(receiver));
    if (field.text == "or") return fallback(Term::OrOptional, std::move(receiver));
    return invocation(concat(".", field.text), field.offset, terms_of(std::move(receiver)));
  }

  Term loop(Term::Kind kind, Term range) {
    has_loops_ = true;
    return join(kind, terms_of(std::move(range), body_with(name())));
  }

  Term fallback(Term::Kind kind, Term receiver) {
    Term term = join(kind, terms_of(std::move(receiver), expression()));
    expect(")");
    return term;
  }

  Term invocation(const std::string& function_name, size_t offset, std::vector<Term> operands) {
    // The arguments of a macro would be unreadable, and get the blame.
    if (find_function(function_name, 1) != nullptr || find_function(function_name, 2) != nullptr)
      read_list(")", operands);
    return call(function_name, offset, std::move(operands));
  }

  void read_list(std::string_view closer, std::vector<Term>& items) {
    while (!take(closer)) {
      items.push_back(expression());
      if (!at(closer)) expect(",");
    }
  }

  Term match(Term receiver) {
    if (next().kind != Token::String) fail("a pattern that is no string literal");
    if (++patterns_ > most_patterns) fail(concat("more than ", most_patterns, " patterns"));
    RE2::Options options(RE2::Quiet);
    options.set_max_mem(most_pattern_bytes);
    Term term = join(Term::Match, terms_of(std::move(receiver)));
    term.pattern = std::make_shared<const RE2>(next().text, options);
    if (!term.pattern->ok()) fail("a malformed or very large pattern");
    ++position_;
    expect(")");
    return term;
  }

  Term primary() {
    if (next().kind == Token::String) return {.literal = tokens_[position_++].text};
    if (next().kind == Token::Number) return number();
    if (take("(")) {
      Term term = expression();
      expect(")");
      return term;
    }
    if (!take("[")) return named(name());
    std::vector<Term> items;
    read_list("]", items);
    return join(Term::List, std::move(items));
  }

  Term number() {
    const bool hexadecimal = next().text.starts_with("0x");
    const std::string_view digits = std::string_view(next().text).substr(hexadecimal ? 2 : 0);
    const char* end = digits.data() + digits.size();
    int64_t value = 0;
    const auto [stop, error] = std::from_chars(digits.data(), end, value, hexadecimal ? 16 : 10);
    if (error != std::errc{} || stop != end) fail("a number that is no 64-bit integer");
    ++position_;
    return {.literal = value};
  }

  Term named(const Token& word) {
    if (word.text == "true" || word.text == "false") return {.literal = word.text == "true"};
    if (take("(")) return word.text == "has" ? presence() : invocation(word.text, word.offset, {});
    for (size_t slot = variables_.size(); slot-- > 0;) {
      if (variables_[slot] == word.text) return {.kind = Term::Variable, .slot = slot};
    }
    if (word.text == "cel" && take(".") && take("bind")) return binding();
    if (word.text == "optional" && take(".")) return optional_value(name());
    if (word.text != "device") throw Unreadable(concat("the unknown name ", word.text), word.offset);
    expect(".");
    if (take("driver")) return {.kind = Term::Driver};
    if (take("attributes")) return {.kind = Term::Attributes};
    if (take("allowMultipleAllocations")) return {.kind = Term::Shareable};
    if (!take("capacity")) unexpected();
    return {.kind = Term::Capacity};
  }

  Term optional_value(const Token& maker) {
    expect("(");
    if (maker.text != "none") return invocation(concat("optional.", maker.text), maker.offset, {});
    expect(")");
    return {.literal = Optional{}};
  }

  Term presence() {
    Term term = expression();
    if (term.function != find_function("[]", 2)) fail("has() of something that is no attribute or capacity");
    term.function = find_function("has()", 2);
    expect(")");
    return term;
  }

  Term binding() {
    expect("(");
    const Token& variable = name();
    expect(",");
    Term value = expression();
    return join(Term::Bind, terms_of(std::move(value), body_with(variable)));
  }

  /// Reads the last argument of a macro, in which the variable is known.
  Term body_with(const Token& variable) {
    expect(",");
    variables_.push_back(variable.text);
    Term body = expression();
    variables_.pop_back();
    expect(")");
    return body;
  }

  std::vector<Token> tokens_;
  size_t position_ = 0;
  int depth_ = 0;
  int patterns_ = 0;
  bool has_loops_ = false;
  std::vector<std::string_view> variables_;
};

}  // namespace

Term parse(std::string_view source) {
  if (source.size() > longest_source) throw Unreadable("too much text", longest_source);
  return Parser(source).whole();
}

}  // namespace scoria::cel
