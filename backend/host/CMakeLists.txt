foreach(folder machine math llvm products tiles place entry)
  add_subdirectory(${folder})
endforeach()
peak_component(host USES entry llvm LIBRARIES ${CMAKE_DL_LIBS})
