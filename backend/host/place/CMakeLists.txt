peak_component(place USES runtime tiles)
