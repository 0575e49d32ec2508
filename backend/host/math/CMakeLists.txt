peak_component(math USES machine)
