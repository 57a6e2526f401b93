# Builds all the CMake examples. Each folder is also a project of its own.
cmake_minimum_required(VERSION 3.17...3.31)
project(examples C)
enable_testing()

add_subdirectory(host)

find_program(ARM_GCC arm-none-eabi-gcc)
find_program(QEMU_ARM qemu-system-arm)
if(NOT ARM_GCC OR NOT QEMU_ARM)
  message(WARNING "The firmware examples are left out: they need arm-none-eabi-gcc and qemu-system-arm.")
  return()
endif()

# A build tree has one compiler, so each firmware gets a tree of its own.
include(ExternalProject)
function(add_firmware name chip)
  set(tree "${CMAKE_CURRENT_BINARY_DIR}/${name}")
  ExternalProject_Add(${name}
    SOURCE_DIR "${CMAKE_CURRENT_SOURCE_DIR}/${name}"
    BINARY_DIR "${tree}"
    CMAKE_ARGS
      "-DCMAKE_TOOLCHAIN_FILE=${CMAKE_CURRENT_SOURCE_DIR}/board/${chip}.cmake"
      "-Dcgcompile_DIR=${cgcompile_DIR}"
      "-DCGCOMPILE_EXECUTABLE=${CGCOMPILE_EXECUTABLE}"
    BUILD_ALWAYS ON
    INSTALL_COMMAND "")
  add_test(NAME ${name} COMMAND "${CMAKE_CTEST_COMMAND}" --verbose WORKING_DIRECTORY "${tree}")
endfunction()

add_firmware(diagnose cortex-m4f)
add_firmware(filter cortex-m0)
add_firmware(monitor cortex-m4f)
