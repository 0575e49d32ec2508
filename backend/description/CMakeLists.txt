peak_component(description USES interp tpu passes)
