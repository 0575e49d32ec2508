peak_component(affine FOLDER affine USES ir LIBRARIES PkgConfig::isl)
peak_component(safety FOLDER safety USES affine)
peak_component(cost FOLDER cost USES ir LIBRARIES PkgConfig::jansson)
