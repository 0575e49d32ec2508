peak_component(tiles SUBFOLDERS plan loops dot USES machine)
