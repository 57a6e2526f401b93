# Set up the library ${target}, which is made from ${name}.c and ${name}.h in ${folder}, at the level ${optimisation}.
target_include_directories("${target}" PUBLIC "$<BUILD_INTERFACE:${folder}>")
target_compile_features("${target}" PRIVATE c_std_99)

# Zephyr keeps its flags, even the processor's, on this target. A library without them still links, and then faults.
if(TARGET zephyr_interface)
  target_link_libraries("${target}" PRIVATE zephyr_interface)
  if(TARGET zephyr_generated_headers)
    add_dependencies("${target}" zephyr_generated_headers)
  endif()

  get_filename_component(ours "${folder}/${name}.h" REALPATH)
  get_property(includes TARGET zephyr_interface PROPERTY INTERFACE_INCLUDE_DIRECTORIES)
  foreach(include IN LISTS includes)
    get_filename_component(theirs "${include}/${name}.h" REALPATH)
    if(EXISTS "${theirs}" AND NOT theirs STREQUAL ours)
      message(FATAL_ERROR "Give the model ${name} another name: in this Zephyr build, ${theirs} hides its header.")
    endif()
  endforeach()
endif()

# ESP-IDF gives its flags only to what follows idf_component_register() in a component.
if(COMMAND idf_build_get_property)
  foreach(property COMPILE_OPTIONS C_COMPILE_OPTIONS)
    idf_build_get_property(flags ${property} GENERATOR_EXPRESSION)
    target_compile_options("${target}" PRIVATE "${flags}")
  endforeach()
endif()

# The planned flash and stack hold only for optimised code. A source file's own flags come last, so this one wins.
if(CMAKE_C_COMPILER_ID MATCHES "GNU|Clang|LLVM" AND NOT MSVC)
  set_property(SOURCE "${folder}/${name}.c" APPEND PROPERTY COMPILE_OPTIONS "${optimisation}")
endif()
