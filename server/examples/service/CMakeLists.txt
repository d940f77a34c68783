# A project of its own, built against an installed gort.
cmake_minimum_required(VERSION 3.25)
project(service LANGUAGES CXX)
find_package(gort 0.1 REQUIRED)
find_package(CURL REQUIRED)
find_package(nlohmann_json 3 REQUIRED)
add_executable(service service.cc)
target_link_libraries(service PRIVATE gort::admin CURL::libcurl nlohmann_json::nlohmann_json)
