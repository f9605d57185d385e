include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# The Numba step, compiled ahead of time by a Python that has this checkout's osmo_fast installed.
find_package(Python 3.15 REQUIRED COMPONENTS Interpreter)
set(generated ${CMAKE_CURRENT_BINARY_DIR})
set(targets Baseline=generic)
set(steps ${generated}/step_Baseline.o)
if(x86)
  list(APPEND targets Avx2=x86-64-v3)
  list(APPEND steps ${generated}/step_Avx2.o)
endif()
file(GLOB_RECURSE python_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/../osmo_fast/*.py)
add_custom_command(
  OUTPUT ${generated}/state.hpp ${steps}
  COMMAND ${CMAKE_COMMAND} -E env NUMBA_CPU_NAME=generic NUMBA_CPU_FEATURES= ${Python_EXECUTABLE}
          ${CMAKE_CURRENT_SOURCE_DIR}/export.py ${generated} ${targets}
  DEPENDS export.py ${python_sources} ${PROJECT_SOURCE_DIR}/../osmo_fast/online/model.npz
  COMMENT "Compiling the step")
add_custom_target(osmo_step DEPENDS ${generated}/state.hpp)

function(add_osmo name kind core)
  add_library(${name} ${kind} api.cpp saving.cpp scene.cpp tracker.cpp ${steps})
  add_dependencies(${name} osmo_step)
  target_include_directories(${name} PRIVATE ${generated} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                                    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_compile_features(${name} INTERFACE cxx_std_17)
  target_link_libraries(${name} PRIVATE ${core})
endfunction()

add_osmo(osmo SHARED osmo_core)
set_target_properties(osmo PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
if(OSMO_TESTS)
  add_osmo(osmo_checked STATIC osmo_core_checked)
endif()

install(TARGETS osmo EXPORT osmo)
install(FILES ../include/osmo/osmo.h ../include/osmo/osmo.hpp DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/osmo)
install(EXPORT osmo NAMESPACE osmo:: FILE osmoConfig.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/osmo)
write_basic_package_version_file(osmoConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${generated}/osmoConfigVersion.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/osmo)
file(RELATIVE_PATH prefix_from_pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
configure_file(osmo.pc.in osmo.pc @ONLY)
install(FILES ${generated}/osmo.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
