target_sources(gort_handlers PRIVATE admin_routes.cc metrics.cc probes.cc)
