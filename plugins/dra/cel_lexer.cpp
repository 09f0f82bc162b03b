#include "cel_lexer.hpp"

namespace scoria::cel {
namespace {

bool is_word_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

class Lexer {
 public:
  explicit Lexer(std::string_view source) : size_(source.size()), rest_(source) {}

  Token next() {
    skip_blanks();
    const size_t start = offset();
    if (rest_.empty()) return {Token::End, "", start};
    const bool raw = take("r") || take("R");
    for (const std::string_view quote : {R"(""")", "'''", "\"", "'"}) {
      if (take(quote)) return {Token::String, string_until(quote, raw), start};
    }
    if (raw) rest_ = {rest_.data() - 1, rest_.size() + 1};
    if (is_word_letter(rest_.front())) return word();
    for (const std::string_view sign : {"&&", "||", "==", "!=", "<=", ">="}) {
      if (take(sign)) return {Token::Sign, std::string(sign), start};
    }
    if (std::isgraph(static_cast<unsigned char>(rest_.front())) == 0)
      throw Unreadable("an unexpected character", start);
    return {Token::Sign, std::string(1, take_letter()), start};
  }

 private:
  size_t offset() const { return size_ - rest_.size(); }

  bool take(std::string_view prefix) {
    if (!rest_.starts_with(prefix)) return false;
    rest_.remove_prefix(prefix.size());
    return true;
  }

  char take_letter() {
    if (rest_.empty()) throw Unreadable("an unfinished string", offset());
    const char letter = rest_.front();
    rest_.remove_prefix(1);
    return letter;
  }

  void skip_blanks() {
    while (true) {
      rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n\f"), rest_.size()));
      if (!take("//")) return;
      rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()));
    }
  }

  Token word() {
    const bool number = std::isdigit(static_cast<unsigned char>(rest_.front())) != 0;
    Token token{number ? Token::Number : Token::Name, "", offset()};
    while (!rest_.empty() && (is_word_letter(rest_.front()) || (number && rest_.front() == '.')))
      token.text += take_letter();
    return token;
  }

  std::string string_until(std::string_view quote, bool raw) {
    std::string value;
    while (!take(quote)) {
      const char letter = take_letter();
      if (letter == '\n' && quote.size() == 1) throw Unreadable("an unfinished string", offset() - 1);
      value += letter == '\\' && !raw ? escaped() : letter;
    }
    return value;
  }

  char escaped() {
    constexpr std::string_view spelled = "abfnrtv\\'\"`?";
    constexpr std::string_view meant = "\a\b\f\n\r\t\v\\'\"`?";
    const size_t at = spelled.find(take_letter());
    if (at == std::string_view::npos) throw Unreadable("an unsupported escape", offset() - 2);
    return meant[at];
  }

  size_t size_;
  std::string_view rest_;
};

}  // namespace

std::vector<Token> tokens_of(std::string_view source) {
  Lexer lexer(source);
  std::vector<Token> tokens{lexer.next()};
  while (tokens.back().kind != Token::End) tokens.push_back(lexer.next());
  return tokens;
}

}  // namespace scoria::cel
