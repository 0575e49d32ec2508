peak_component(support FOLDER support LIBRARIES m)
