#include "shape.h"

#include <gort/internal/http_text.h>
#include <gort/internal/split.h>

#include <algorithm>

#include "chance.h"
#include "form.h"

namespace gort::handlers {
namespace {

using http::detail::firstItem;
using http::detail::takeUntil;

/// By the form of its first value, whatever its range. A list without weights is not ours.
bool looksLikeShape(const Argument& argument) noexcept {
  const auto& [name, text] = argument;
  if (name == "header") return text.find(':') != std::string_view::npos;
  const std::string_view first = firstItem(firstItem(text, ':'), '%');
  if (name == "delay") return toNanoseconds(first).has_value();
  if (name == "size") return toBytes(first).has_value();
  if (name == "status") return first.size() == 3 && toNumber<unsigned>(first);
  return toNumber<double>(first) || http::detail::equalsIgnoreCase(first, "true");
}

/// `true`, `false`, or a percentage, alone or after `true:`.
bool drawClose(const Argument& close) {
  const bool bare = http::detail::isDigit(close.text.front()) || close.text.front() == '.';
  const std::string list = (bare ? "true:" : "") + std::string(close.text);
  try {
    return draw({close.name, list}, Weights::kPercent, &Argument::flag).value_or(false);
  } catch (const http::Error&) {
    close.reject("true, false or a percentage from 0 to 100");
  }
}

http::Param splitHeader(const Argument& header) {
  if (!looksLikeShape(header)) header.reject("NAME:VALUE");
  std::string_view value = header.text;
  const std::string_view name = takeUntil(value, ':');
  value.remove_prefix(std::min(value.find_first_not_of(' '), value.size()));
  return {std::string(name), std::string(value)};
}

}  // namespace

bool asksForShape(std::string_view query) noexcept {
  while (!query.empty()) {
    const std::string_view name = firstItem(takeUntil(query, '&'), '=');
    for (const std::string_view ours : {"delay", "status", "size", "header", "close"}) {
      if (name == ours) return true;
    }
  }
  return false;
}

std::vector<http::Param> headersOfShape(std::string_view query) {
  std::vector<http::Param> headers;
  for (const Form form(query); const auto& [name, value] : form.fields()) {
    if (name == "header" && looksLikeShape({name, value}))
      headers.push_back(splitHeader({name, value}));
  }
  return headers;
}

Shape drawShape(std::string_view query, Foreign foreign) {
  const Form form(query);
  const auto counts = [foreign](const Argument& argument) {
    return !argument.text.empty() && (foreign == Foreign::kRefuse || looksLikeShape(argument));
  };
  const auto drawn = [&](std::string_view name, auto read) {
    const Argument list = form.get(name);
    return counts(list) ? draw(list, Weights::kPercent, read) : std::nullopt;
  };
  Shape shape;
  shape.delay =
      drawn("delay", [](const Argument& delay) { return delay.duration(); }).value_or(shape.delay);
  shape.status = drawn("status", &Argument::status).value_or(shape.status);
  shape.size = drawn("size", [](const Argument& size) { return size.size(0, kLargestPayload); });
  if (const Argument close = form.get("close"); counts(close)) shape.close = drawClose(close);
  for (const auto& [name, value] : form.fields()) {
    if (name == "header" && counts({name, value}))
      shape.headers.push_back(splitHeader({name, value}));
  }
  return shape;
}

}  // namespace gort::handlers
