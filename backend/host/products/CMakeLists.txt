peak_component(products USES machine LIBRARIES ${CMAKE_DL_LIBS})
