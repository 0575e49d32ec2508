foreach(chip v4 v5e v5p v6e 7x)
  peak_embed(chips peak_chip_${chip} chips/tpu-${chip}.json)
endforeach()
peak_component(target SUBFOLDERS host USES cost tiles LIBRARIES PkgConfig::jansson GENERATED ${chips})
