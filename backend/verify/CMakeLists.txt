peak_component(verify USES ir)
