# Configure with -DCMAKE_TOOLCHAIN_FILE=../board/cortex-m4f.cmake.
cmake_minimum_required(VERSION 3.17...3.31)
project(monitor C)
enable_testing()
find_package(cgcompile CONFIG REQUIRED NO_CMAKE_FIND_ROOT_PATH)
add_subdirectory(../board board)

set(job --inputs shake_* --required throttle --soft residual --outputs cell gyro prop_* --target cortex-m4f)

# Two releases of one monitor. The update has new numbers for the voltmeter, and saves time with clusters.
# Its four normal distributions are for a sound cell at low and high throttle, and then for a weak one.
cgcompile_add_model(shipped MODEL drone.xdsl
  OPTIONS ${job} --gaussian volts=cell,throttle:3.9/0.1,3.7/0.1,3.85/0.1,3.55/0.12)
cgcompile_add_model(updated MODEL drone.xdsl
  OPTIONS ${job} --gaussian volts=cell,throttle:3.9/0.08,3.7/0.08,3.85/0.1,3.55/0.12
          --clusters prop_1,prop_2 prop_3,prop_4)

add_executable(firmware main.c)
target_link_libraries(firmware PRIVATE shipped updated board)

add_test(NAME monitor COMMAND firmware)
set_tests_properties(monitor PROPERTIES TIMEOUT 60)
