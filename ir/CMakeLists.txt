peak_component(support FOLDER support LIBRARIES m PkgConfig::jansson)
# The builder folds through eval, so the two are one component.
peak_component(ir SUBFOLDERS eval USES support)
peak_component(passes FOLDER passes USES ir)
add_subdirectory(analysis)
