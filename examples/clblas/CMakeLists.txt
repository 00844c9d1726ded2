# cmake -B build -DCMAKE_PREFIX_PATH=<the prefix given to scripts/install> && cmake --build build
cmake_minimum_required(VERSION 3.16)
project(sgemm C)

find_package(PkgConfig REQUIRED)
pkg_check_modules(clBLAS REQUIRED IMPORTED_TARGET clBLAS)

add_executable(sgemm sgemm.c)
target_link_libraries(sgemm PRIVATE PkgConfig::clBLAS)
