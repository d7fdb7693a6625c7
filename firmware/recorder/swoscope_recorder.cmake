# Adds the recorder to a firmware target:
#
#   include(path/to/recorder/swoscope_recorder.cmake)
#   swoscope_add_recorder(my_firmware [FREERTOS | ZEPHYR] [RTT])
#
# RTT adds a control block, for firmware that does not link SEGGER's.

function(swoscope_add_recorder target)
  cmake_parse_arguments(PARSE_ARGV 1 WITH "FREERTOS;ZEPHYR;RTT" "" "")
  if(WITH_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR
      "swoscope_add_recorder takes FREERTOS, ZEPHYR and RTT, not ${WITH_UNPARSED_ARGUMENTS}")
  endif()
  set(here ${CMAKE_CURRENT_FUNCTION_LIST_DIR})

  target_sources(${target} PRIVATE ${here}/swoscope_recorder.c)
  target_include_directories(${target} PRIVATE ${here})
  if(WITH_RTT)
    target_sources(${target} PRIVATE ${here}/swoscope_rtt.c)
  endif()

  if(WITH_FREERTOS)
    target_include_directories(${target} PRIVATE ${here}/freertos)
    # The kernel's own CMake build finds FreeRTOSConfig.h, and so the hooks, through this target.
    if(TARGET freertos_config)
      target_include_directories(freertos_config INTERFACE ${here} ${here}/freertos)
    endif()
  endif()

  if(WITH_ZEPHYR)
    target_sources(${target} PRIVATE ${here}/zephyr/swoscope_zephyr.c)
    # The kernel's sources must find our tracing_user.h ahead of Zephyr's.
    target_include_directories(zephyr_interface BEFORE INTERFACE ${here}/zephyr/include)
    if(NOT CONFIG_ARMV7_M_ARMV8_M_MAINLINE)
      target_compile_definitions(${target} PRIVATE SWOSCOPE_CONFIG="zephyr/swoscope_zephyr_clock.h")
    endif()
  endif()
endfunction()
