"""From a table and a study file to the rows and columns that will be modelled."""
