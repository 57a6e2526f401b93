# cgcompile_add_model(<name> MODEL <file> [SHARED] [OPTIONS <word>...])
#
# Adds the library <name>, whose header is <name>.h. Its C is generated at build time, and again whenever the model,
# the options or the installed command change. OPTIONS are those of `cgcompile build`. The library is static unless
# SHARED is given. Set CGCOMPILE_EXECUTABLE to choose the command.
#
# The C is optimised in every build type. With --flash, an object file over that budget fails the build, unless
# CGCOMPILE_SKIP_FLASH_CHECK is set.

include_guard(GLOBAL)
cmake_policy(VERSION 3.17...3.31)

function(cgcompile_add_model name)
  cmake_parse_arguments(PARSE_ARGV 1 given "SHARED" "MODEL" "OPTIONS")
  if(NOT DEFINED given_MODEL OR DEFINED given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "Usage: cgcompile_add_model(<name> MODEL <file> [SHARED] [OPTIONS <word>...])")
  endif()
  foreach(word IN LISTS given_OPTIONS)
    if(word MATCHES "^(-o|--(na|nam|name|p|pa|pac|pack|packa|packag|package)(=|$))") # the command takes abbreviations
      string(REGEX REPLACE "=.*" "" word "${word}")
      message(FATAL_ERROR "${word} cannot be among the OPTIONS: the target decides the name and the folder.")
    endif()
  endforeach()
  if(NOT CMAKE_C_COMPILER_LOADED)
    message(FATAL_ERROR "The generated code is C: add C to the languages of your project().")
  endif()
  get_filename_component(model "${given_MODEL}" ABSOLUTE)

  # After PATH come the environment that installed this file in share/cmake/cgcompile, and a checkout's own.
  set(here "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
  find_program(CGCOMPILE_EXECUTABLE cgcompile
    PATHS "${here}/../../.." "${here}/../.venv" PATH_SUFFIXES bin Scripts
    NO_CMAKE_FIND_ROOT_PATH DOC "The cgcompile command")
  if(NOT EXISTS "${CGCOMPILE_EXECUTABLE}")
    message(FATAL_ERROR
      "The cgcompile command was not found. Install it (`pip install .` in its checkout), "
      "then put it on PATH or give its full path as -DCGCOMPILE_EXECUTABLE.")
  endif()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/cgcompile_models/${name}")
  file(MAKE_DIRECTORY "${folder}")
  add_custom_command(
    OUTPUT "${folder}/${name}.c" "${folder}/${name}.h"
    COMMAND "${CGCOMPILE_EXECUTABLE}" build "${model}" ${given_OPTIONS} --name "${name}" -o "${folder}"
    DEPENDS "${model}" "${CGCOMPILE_EXECUTABLE}"
    WORKING_DIRECTORY "${folder}" # VERBATIM leaves ? and [] to the shell, and here they match none of the user's files
    COMMENT "Generating ${name}.c from ${given_MODEL}"
    VERBATIM)

  set(kind STATIC)
  if(given_SHARED)
    set(kind SHARED)
  endif()
  add_library("${name}" ${kind} "${folder}/${name}.c" "${folder}/${name}.h")
  set_target_properties("${name}" PROPERTIES WINDOWS_EXPORT_ALL_SYMBOLS "${given_SHARED}")

  execute_process(COMMAND "${CGCOMPILE_EXECUTABLE}" cmake ${given_OPTIONS}
    OUTPUT_VARIABLE optimisation OUTPUT_STRIP_TRAILING_WHITESPACE RESULT_VARIABLE failed ERROR_QUIET)
  if(failed) # an option is wrong, which the build will say, or is a generator expression, which has no value yet
    set(optimisation -O2)
  endif()
  set(target "${name}")
  include("${here}/cgcompile-target.cmake")

  # Before the library is made, so that a failed check fails again in the next build.
  if(NOT CGCOMPILE_SKIP_FLASH_CHECK)
    add_custom_command(TARGET "${name}" PRE_LINK
      COMMAND "${CGCOMPILE_EXECUTABLE}" cmake "$<FILTER:$<TARGET_OBJECTS:${name}>,INCLUDE,[/\\]${name}[.][.a-z]+$>"
        ${given_OPTIONS} --name "${name}"
      WORKING_DIRECTORY "${folder}"
      VERBATIM)
  endif()
endfunction()
