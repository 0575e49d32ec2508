peak_component(tpu USES target)
