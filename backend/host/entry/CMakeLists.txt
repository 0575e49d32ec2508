peak_component(entry USES machine place products runtime)
