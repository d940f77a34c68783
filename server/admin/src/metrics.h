#pragma once

#include <gort/admin.h>

#include <span>

namespace gort::admin {

/// Puts those of one name together. Throws: std::invalid_argument.
void checkMetrics(const http::Server& observed, std::vector<Metric>& own);

/// `own` must outlive it.
http::Handler metricsHandler(const http::Server& observed, std::span<const Metric> own);

/// With its labels, as /metrics has it.
std::string seriesName(const Metric& metric);
/// NaN if it throws.
double valueOf(const Metric& metric) noexcept;

}  // namespace gort::admin
