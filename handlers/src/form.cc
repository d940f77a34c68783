#include "form.h"

#include <gort/internal/http_text.h>

#include <algorithm>
#include <string>

namespace gort::handlers {
namespace {

std::size_t sizeIfEscaped(std::string_view text) noexcept {
  return text.size() + 2 * std::ranges::count(text, '%');
}

std::string withLonePercentsEscaped(std::string_view text) {
  std::string escaped;
  escaped.reserve(sizeIfEscaped(text));
  for (std::size_t at = 0; (at = text.find('%')) != std::string_view::npos;) {
    escaped += text.substr(0, at + 1);
    text.remove_prefix(at + 1);
    const std::string_view digits = text.substr(0, 2);
    if (digits.size() < 2 || digits.find_first_not_of("0123456789abcdefABCDEF") < 2)
      escaped += "25";
  }
  escaped += text;
  return escaped;
}

}  // namespace

Form::Form(std::string_view encoded) : fields_(http::parseForm(withLonePercentsEscaped(encoded))) {}

std::size_t Form::memoryFor(std::string_view encoded) noexcept {
  const std::size_t fields = std::ranges::count(encoded, '&') + 1;
  return 2 * sizeIfEscaped(encoded) + std::min(fields, http::detail::kMostParams) * kMemoryPerField;
}

Argument Form::get(std::string_view name, std::string_view fallback) const noexcept {
  const auto found = std::find_if(fields_.begin(), fields_.end(),
                                  [&](const http::Param& field) { return field.name == name; });
  return {name, found == fields_.end() || found->value.empty() ? fallback : found->value};
}

}  // namespace gort::handlers
