#include "json_text.h"

#include "../src/json.h"

namespace gort::handlers {

JsonText::JsonText(double number) : text_(jsonNumber(number)) {}

std::string JsonText::quote(std::string_view text) { return '"' + jsonEscaped(text) + '"'; }

JsonText JsonText::array(std::initializer_list<JsonText> items) {
  JsonText all;
  all.text_ = "[]";
  for (const JsonText& item : items) all.add(item);
  return all;
}

JsonText JsonText::object(std::initializer_list<Member> members) {
  JsonText all;
  all.text_ = "{}";
  for (const auto& [name, value] : members) all.add(name, value);
  return all;
}

void JsonText::reopen() {
  text_.pop_back();
  if (text_.size() > 1) text_ += ',';
}

void JsonText::add(const JsonText& item) {
  reopen();
  text_.append(item.text_) += ']';
}

void JsonText::add(std::string_view name, const JsonText& value) {
  reopen();
  text_.append(quote(name)).append(":").append(value.text_) += '}';
}

}  // namespace gort::handlers
