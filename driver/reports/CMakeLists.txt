peak_component(reports USES target)
