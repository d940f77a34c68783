// A JSON body is checked and then quoted as it came. Not chosen: parsing it into a tree and writing
// that, which rounds numbers, takes many times the body's memory, and recurses on a small stack.
#include "content.h"

#include <gort/internal/http_text.h>
#include <gort/internal/split.h>

#include "../encoding.h"
#include "../json.h"

namespace gort::handlers::httpbin {

using http::detail::firstItem;
using http::detail::trimmed;

Content::Content(const http::Request& request) : memory_(request) {
  const std::string_view body = request.body();
  if (body.empty()) return;
  const std::string_view contentType = request.header("Content-Type").value_or("");
  const std::string_view type = firstItem(contentType, ';');
  const auto is = [type](std::string_view name) {
    return http::detail::equalsIgnoreCase(type, name);
  };

  bool text = isUtf8(body);
  if (is("multipart/form-data")) {
    readMultipart(contentType, body);
  } else if (text && is("application/x-www-form-urlencoded")) {
    readForm(body);
  } else if (text && is("application/json")) {
    readJson(body);
  } else if (!is("text/plain") && !is("text/html")) {
    text = false;
  }
  if (!text) binaryType_ = firstItem(type, ',');  // a comma would end the URL's type early
}

void Content::readMultipart(std::string_view contentType, std::string_view body) {
  parts_ = parseMultipart(contentType, body, memory_);
  for (const Part& part : parts_) (part.isFile ? files_ : form_)[part.name].push_back(part.content);
}

void Content::readForm(std::string_view body) {
  memory_.raiseTo(Form::memoryFor(body));
  for (const auto& [name, value] : decoded_.emplace(body).fields()) form_[name].push_back(value);
}

void Content::readJson(std::string_view body) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (body.starts_with(kByteOrderMark)) body.remove_prefix(kByteOrderMark.size());
  memory_.raiseTo(kJsonCheckFactor * body.size());
  if (const auto fault = findJsonFault(body)) {
    throw http::Error(400, "the body is not JSON: " + *fault);
  }
  memory_.lowerTo(0);
  json_ = trimmed(body);
}

}  // namespace gort::handlers::httpbin
