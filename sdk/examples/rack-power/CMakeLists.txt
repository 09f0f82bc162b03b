cmake_minimum_required(VERSION 3.21)
project(rack-power LANGUAGES CXX)

find_package(ScoriaSDK 1.1 REQUIRED)
scoria_add_plugin(rack-power plugin.cpp)

add_executable(unit_test unit_test.cpp plugin.cpp)
target_link_libraries(unit_test PRIVATE Scoria::sdk)
