"""A module or a package for each screen. The server includes the `router` of each."""
