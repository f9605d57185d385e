cmake_minimum_required(VERSION 3.18)
project(track_mot LANGUAGES CXX)

find_package(osmo REQUIRED)
add_executable(track_mot track_mot.cpp)
target_link_libraries(track_mot PRIVATE osmo::osmo)
