peak_component(support FOLDER support LIBRARIES m PkgConfig::jansson)
# The builder folds through eval, so the two are one component.
peak_component(ir SUBFOLDERS eval USES support)
peak_component(passes FOLDER passes USES ir)
if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/analysis/CMakeLists.txt)
  add_subdirectory(analysis)
endif()
