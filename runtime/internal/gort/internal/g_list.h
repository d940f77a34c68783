#pragma once

#include <gort/detail/list.h>

namespace gort::detail {

struct G;
using GList = List<G>;

/// pushBack(), for layers to which a G is opaque.
void append(GList& list, G& g) noexcept;

}  // namespace gort::detail
