peak_component(machine USES ir)
