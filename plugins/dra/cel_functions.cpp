#include "cel_functions.hpp"

#include <array>
#include <functional>
#include <limits>

namespace scoria::cel {
namespace {

using SharedList = std::shared_ptr<const List>;
using Wide = ExactQuantity::Nanos;

template <typename A, typename Body>
Result with(Arguments arguments, const Body& body) {
  const A* first = std::get_if<A>(&arguments.front());
  return first != nullptr ? Result(body(*first)) : std::nullopt;
}

template <typename A, typename B, typename Body>
Result with(Arguments arguments, const Body& body) {
  const A* first = std::get_if<A>(&arguments.front());
  const B* second = std::get_if<B>(&arguments.back());
  return first != nullptr && second != nullptr ? Result(body(*first, *second)) : std::nullopt;
}

template <typename T>
Datum or_error(std::optional<T> value, std::string_view problem) {
  return value ? Datum(std::move(*value)) : Error{std::string(problem)};
}

/// Returns null unless the value is an optional that has one.
const Datum* content_of(const Datum& value) {
  const auto* optional = std::get_if<Optional>(&value);
  return optional != nullptr && optional->content ? &optional->content->items.front() : nullptr;
}

bool is_scalar(const Datum& value) {
  if (const Datum* content = content_of(value)) return is_scalar(*content);
  return !std::holds_alternative<const Names*>(value) && !std::holds_alternative<const Domains*>(value) &&
         !std::holds_alternative<SharedList>(value);
}

bool same(const Datum& a, const Datum& b) {
  if (content_of(a) != nullptr && content_of(b) != nullptr) return same(*content_of(a), *content_of(b));
  const auto* first = std::get_if<Version>(&a);
  const auto* second = std::get_if<Version>(&b);
  return first != nullptr && second != nullptr ? std::is_eq(first->precedence(*second)) : a == b;
}

Result equals(Arguments both) {
  // Values of two types are unequal, except that Kubernetes' own types fail on the left.
  const bool strict =
      std::holds_alternative<Version>(both[0]) || std::holds_alternative<ExactQuantity>(both[0]);
  if (!std::ranges::all_of(both, is_scalar) || (strict && both[0].index() != both[1].index()))
    return std::nullopt;
  return same(both[0], both[1]);
}

Result differs(Arguments both) {
  if (!std::ranges::all_of(both, is_scalar)) return std::nullopt;
  return !same(both[0], both[1]);
}

template <typename Relation>
Result ordered(Arguments both) {
  if (Result result = with<int64_t, int64_t>(both, Relation())) return result;
  if (Result result = with<bool, bool>(both, Relation())) return result;
  return with<std::string, std::string>(both, Relation());
}

Result compare_to(Arguments both) {
  const auto sign = [](std::strong_ordering order) -> int64_t {
    if (std::is_eq(order)) return 0;
    return std::is_lt(order) ? -1 : 1;
  };
  if (Result result = with<Version, Version>(both, [&](auto& a, auto& b) { return sign(a.precedence(b)); }))
    return result;
  return with<ExactQuantity, ExactQuantity>(both, [&](auto a, auto b) { return sign(a <=> b); });
}

template <int64_t Sign>
Result compares_as(Arguments both) {
  const Result order = compare_to(both);
  return order ? Result(std::get<int64_t>(*order) == Sign) : std::nullopt;
}

Datum narrowed(Wide value) {
  if (value < std::numeric_limits<int64_t>::min() || value > std::numeric_limits<int64_t>::max())
    return Error{"integer overflow"};
  return static_cast<int64_t>(value);
}

template <typename Operation, bool Divides = false>
Result arithmetic(Arguments both) {
  return with<int64_t, int64_t>(both, [](Wide a, Wide b) {
    return Divides && b == 0 ? Error{"division by zero"} : narrowed(Operation()(a, b));
  });
}

template <int Sign>
Result quantity_sum(Arguments both) {
  const auto sum = [](ExactQuantity a, ExactQuantity b) {
    return or_error(ExactQuantity::of(a.nanos + Sign * b.nanos), "quantity overflow");
  };
  if (Result result = with<ExactQuantity, ExactQuantity>(both, sum)) return result;
  return with<ExactQuantity, int64_t>(
      both, [&](ExactQuantity a, int64_t b) { return sum(a, {b * ExactQuantity::per_unit}); });
}

/// Optionals do not nest, which keeps each comparison to one step.
Result optional_of(Arguments one) {
  if (std::holds_alternative<Optional>(one[0])) return std::nullopt;
  return Optional{std::make_shared<const List>(List{{one[0]}})};
}

Result has_value(Arguments one) {
  return with<Optional>(one, [](const Optional& optional) { return optional.content != nullptr; });
}

Result held_value(Arguments one) {
  if (const Datum* content = content_of(one[0])) return *content;
  return with<Optional>(one, [](const Optional& /*empty*/) { return Error{"an optional has no value"}; });
}

Result plain_member(Arguments both) {
  const auto of_domains = [](const Domains* domains, const std::string& domain) {
    static const Names none;
    const auto found = domains->names.find(domain);
    return found != domains->names.end() ? &found->second : &none;
  };
  if (Result result = with<const Domains*, std::string>(both, of_domains)) return result;
  return with<const Names*, std::string>(both, [](const Names* names, const std::string& name) {
    const auto found = names->values.find(name);
    return found != names->values.end() ? found->second : Error{concat("no such key: ", name)};
  });
}

Result optional_member(Arguments both) {
  const Datum* content = content_of(both[0]);
  if (content == nullptr && std::holds_alternative<Optional>(both[0])) return both[0];
  const Datum& holder = content != nullptr ? *content : both[0];
  const Result found = plain_member(std::array{holder, both[1]});
  if (!found) return std::nullopt;
  return std::holds_alternative<Error>(*found) ? Result(Optional{}) : optional_of(std::array{*found});
}

/// Whatever is selected from an optional is optional too.
Result member(Arguments both) {
  return std::holds_alternative<Optional>(both[0]) ? optional_member(both) : plain_member(both);
}

Result has_member(Arguments both) {
  if (std::holds_alternative<Optional>(both[0])) {
    const Result found = optional_member(both);
    return found ? has_value(std::array{*found}) : std::nullopt;
  }
  return with<const Names*, std::string>(both,
                                         [](auto* in, auto& name) { return in->values.contains(name); });
}

Result is_in(Arguments both) {
  if (const auto* list = std::get_if<SharedList>(&both[1])) {
    if (!is_scalar(both[0])) return std::nullopt;
    return std::ranges::any_of((*list)->items, [&](const Datum& item) { return same(both[0], item); });
  }
  const auto of_domains = [](auto& domain, auto* in) { return in->names.contains(domain); };
  if (Result result = with<std::string, const Domains*>(both, of_domains)) return result;
  return has_member(std::array{both[1], both[0]});
}

Result size_of(Arguments one) {
  const auto count = [](size_t size) { return static_cast<int64_t>(size); };
  if (Result result = with<const Names*>(one, [&](auto* in) { return count(in->values.size()); }))
    return result;
  if (Result result = with<SharedList>(one, [&](auto& in) { return count(in->items.size()); })) return result;
  return with<std::string>(one, [](const std::string& words) -> int64_t {
    return std::ranges::count_if(words, [](unsigned char byte) { return (byte & 0xC0) != 0x80; });
  });
}

template <char From, char To>
Result recased(Arguments one) {
  return with<std::string>(one, [](std::string words) {
    for (char& letter : words) {
      if (letter >= From && letter < From + 26) letter = static_cast<char>(letter - From + To);
    }
    return words;
  });
}

template <typename T>
Result parsed(Arguments one) {
  return with<std::string>(one, [](const std::string& spelling) {
    return or_error(T::parse(spelling), concat("cannot read \"", spelling, "\""));
  });
}

template <typename T>
Result parses(Arguments one) {
  return with<std::string>(one, [](const std::string& spelling) { return T::parse(spelling).has_value(); });
}

template <size_t Position>
Result version_number(Arguments one) {
  return with<Version>(one, [](const Version& version) { return version.numbers[Position]; });
}

Result to_int(Arguments one) {
  if (std::holds_alternative<int64_t>(one[0])) return one[0];
  return with<std::string>(one, [](const std::string& digits) {
    return or_error(parse_integer(digits), concat("\"", digits, "\" is no integer"));
  });
}

Result to_text(Arguments one) {
  if (std::holds_alternative<std::string>(one[0])) return one[0];
  if (Result result = with<bool>(one, [](bool yes) { return concat(yes ? "true" : "false"); })) return result;
  return with<int64_t>(one, [](int64_t number) { return concat(number); });
}

template <typename Test>
Result text_test(Arguments both) {
  return with<std::string, std::string>(both, Test());
}

constexpr auto has_part = [](auto& words, auto& part) { return words.find(part) != std::string::npos; };
constexpr auto has_start = [](auto& words, auto& part) { return words.starts_with(part); };
constexpr auto has_end = [](auto& words, auto& part) { return words.ends_with(part); };

constexpr auto functions = std::to_array<Function>({
    {"==", 2, equals},
    {"!=", 2, differs},
    {"<", 2, ordered<std::less<>>},
    {"<=", 2, ordered<std::less_equal<>>},
    {">", 2, ordered<std::greater<>>},
    {">=", 2, ordered<std::greater_equal<>>},
    {"in", 2, is_in},
    {"+", 2, arithmetic<std::plus<>>},
    {"-", 2, arithmetic<std::minus<>>},
    {"*", 2, arithmetic<std::multiplies<>>},
    {"/", 2, arithmetic<std::divides<>, true>},
    {"%", 2, arithmetic<std::modulus<>, true>},
    {"-", 1, [](Arguments one) { return with<int64_t>(one, [](Wide value) { return narrowed(-value); }); }},
    {"!", 1, [](Arguments one) { return with<bool>(one, std::logical_not()); }},
    {"[]", 2, member},
    {"[?]", 2, optional_member},
    {"optional.of", 1, optional_of},
    {".hasValue", 1, has_value},
    {".value", 1, held_value},
    {"has()", 2, has_member},
    {"size", 1, size_of},
    {".size", 1, size_of},
    {"int", 1, to_int},
    {"string", 1, to_text},
    {".contains", 2, text_test<decltype(has_part)>},
    {".startsWith", 2, text_test<decltype(has_start)>},
    {".endsWith", 2, text_test<decltype(has_end)>},
    {".lowerAscii", 1, recased<'A', 'a'>},
    {".upperAscii", 1, recased<'a', 'A'>},
    {"quantity", 1, parsed<ExactQuantity>},
    {"isQuantity", 1, parses<ExactQuantity>},
    {".add", 2, quantity_sum<1>},
    {".sub", 2, quantity_sum<-1>},
    {"semver", 1, parsed<Version>},
    {"isSemver", 1, parses<Version>},
    {".major", 1, version_number<0>},
    {".minor", 1, version_number<1>},
    {".patch", 1, version_number<2>},
    {".compareTo", 2, compare_to},
    {".isLessThan", 2, compares_as<-1>},
    {".isGreaterThan", 2, compares_as<1>},
});

}  // namespace

const Function* find_function(std::string_view name, size_t arity) {
  for (const Function& function : functions) {
    if (function.name == name && function.arity == arity) return &function;
  }
  return nullptr;
}

}  // namespace scoria::cel
