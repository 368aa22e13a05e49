# cmake -S . -B build -Dth_compat_DIR="$(th-compat config --cmakedir)"
cmake_minimum_required(VERSION 3.20)
project(grow C)

find_package(th_compat 0.1 REQUIRED)
add_executable(grow grow.c)
target_link_libraries(grow PRIVATE th_compat::TH)
