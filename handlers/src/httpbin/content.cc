// A JSON body is checked and then quoted as it came. Not chosen: parsing it into a tree and writing
// that, which rounds numbers, takes many times the body's memory, and recurses on a small stack.
#include "content.h"

#include <gort/internal/http_text.h>
#include <gort/internal/split.h>

#include <algorithm>
#include <tuple>

#include "../encoding.h"
#include "../form.h"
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

  const auto hasPart = [type](std::size_t at, std::string_view part) {
    return http::detail::equalsIgnoreCase(type.substr(std::min(at, type.size()), part.size()),
                                          part);
  };
  const bool isForm = is("application/x-www-form-urlencoded");
  const bool isMultipart = is("multipart/form-data");
  const bool isJson =
      is("application/json") || is("text/json") || hasPart(type.size() - 5, "+json");

  const bool text =
      isForm || isMultipart || isJson || hasPart(0, "text/") ? isUtf8(body) : isText(body);
  try {
    if (isMultipart) {
      readMultipart(contentType, body);
    } else if (text && isForm) {
      readForm(body);
    } else if (text && isJson) {
      readJson(body);
    }
  } catch (const http::Error& error) {
    if (error.status() != 400) throw;
    fault_ = error.what();
    form_.clear();
  }
  if (!text) binaryType_ = firstItem(type, ',');  // a comma would end the URL's type early
  for (Lists* lists : {&files_, &form_}) {
    std::ranges::sort(*lists, {}, [](const Field& field) {
      return std::tuple(field.name, field.value.data(), field.value.size());
    });
  }
}

void Content::readMultipart(std::string_view contentType, std::string_view body) {
  parts_ = parseMultipart(contentType, body, memory_);
  for (const http::detail::Part& part : parts_)
    (part.isFile ? files_ : form_).push_back({part.name, part.content});
}

void Content::readForm(std::string_view body) {
  constexpr std::size_t kBatch = 1024;
  const std::size_t most =
      std::min<std::size_t>(std::ranges::count(body, '&') + 1, http::detail::kMostParams);
  const std::size_t kept = body.size() + most * sizeof(Field);
  memory_.raiseTo(kept);
  decoded_.reserve(body.size());  // it never grows, so the views stay valid
  form_.reserve(most);
  const auto keep = [this](const std::string& text) {
    decoded_ += text;
    return std::string_view(decoded_).substr(decoded_.size() - text.size());
  };
  while (!body.empty()) {
    const std::string_view batch = body.substr(0, body.find('&', kBatch));
    body.remove_prefix(batch.size());
    memory_.raiseTo(kept - batch.size() + Form::memoryFor(batch));  // which covers our copy
    const Form decoded(batch);
    if (form_.size() + decoded.fields().size() > most) {
      throw http::Error(400, "more than " + std::to_string(most) + " parameters");
    }
    for (const auto& [name, value] : decoded.fields()) form_.push_back({keep(name), keep(value)});
  }
  memory_.lowerTo(kept);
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
