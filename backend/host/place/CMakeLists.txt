peak_component(place USES tiles)
