// A JSON value that is built as text.
//
// Not chosen: the JSON library's tree. It allocates to destroy a container, and so ends the process
// when memory runs out. It still writes our strings and fractions.
#pragma once

#include <concepts>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

namespace gort::admin {

/// A JSON string in ASCII. Bytes that are not UTF-8 become U+FFFD.
std::string quoteJson(std::string_view text);

class JsonText {
 public:
  using Member = std::pair<std::string_view, JsonText>;

  JsonText() = default;  ///< null
  JsonText(std::same_as<bool> auto value) : text_(value ? "true" : "false") {}
  JsonText(std::integral auto number) requires(!std::same_as<decltype(number), bool>)
      : text_(std::to_string(number)) {}
  JsonText(double number);
  JsonText(const std::convertible_to<std::string_view> auto& text) : text_(quoteJson(text)) {}

  static JsonText array(std::initializer_list<JsonText> items = {});
  static JsonText object(std::initializer_list<Member> members = {});

  /// To an array.
  void add(const JsonText& item);
  /// To an object that lacks that name.
  void add(std::string_view name, const JsonText& value);

  std::string line() && { return std::move(text_ += '\n'); }

 private:
  void reopen();

  std::string text_ = "null";
};

}  // namespace gort::admin
