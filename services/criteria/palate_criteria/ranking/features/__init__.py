"""The features by which the network judges a candidate, in groups. `build.GROUPS` lists them."""
