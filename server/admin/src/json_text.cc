#include <gort/internal/json_text.h>

#include <nlohmann/json.hpp>

namespace gort::admin {

JsonText::JsonText(double number) : text_(nlohmann::json(number).dump()) {}

std::string quoteJson(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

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
  text_.append(quoteJson(name)).append(":").append(value.text_) += '}';
}

}  // namespace gort::admin
