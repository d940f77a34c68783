// Writes a request's content as JSON, a slice at a time: whole, it can be twelve times the body.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "content.h"

namespace gort::handlers::httpbin {

/// Takes the next piece, and returns false if it wants no more.
using PieceSink = std::function<bool(std::string_view)>;

/// Gives `sink` the indented JSON object `object`, with data, files, form and json added to it.
/// Returns the last piece instead of giving it, so that a short text needs no call at all.
std::string writeWithContent(std::string object, std::string_view body, const Content& content,
                             const PieceSink& sink);

}  // namespace gort::handlers::httpbin
