#include <gort/internal/section.h>
#include <gort/trace.h>

#include <array>
#include <map>
#include <mutex>
#include <stdexcept>
#include <string>

#include "core/events.h"

namespace gort {
namespace {

// Atomic, since a Label reaches the reader of a snapshot by a relaxed load.
constinit std::array<std::atomic<const std::string*>, 1 << 16> labelNames{};

}  // namespace

Label::Label(std::string_view name) {
  if (name.empty()) return;
  static constinit std::mutex lock;
  const std::lock_guard held(lock);
  // Never destroyed, since goroutines may outlive main().
  static auto& indices = *new std::map<std::string, std::uint16_t, std::less<>>;
  auto known = indices.find(name);
  if (known == indices.end()) {
    if (indices.size() + 1 == labelNames.size()) {
      throw std::length_error("gort: more than 65,535 different labels");
    }
    known = indices.emplace(name, indices.size() + 1).first;
    labelNames[known->second] = &known->first;
  }
  index_ = known->second;
}

std::string_view Label::name() const noexcept {
  return index_ == 0 ? std::string_view() : *labelNames[index_].load();
}

void setLabel(Label label) noexcept {
  detail::G* g = detail::currentG();
  if (g == nullptr || g->label.get() == label) return;
  g->label = label;
  if (!detail::isTracing()) return;
  const detail::Section section(detail::MayMove::kNo);
  observe(detail::Step::kLabel, *g, *g->m->p);
}

}  // namespace gort
