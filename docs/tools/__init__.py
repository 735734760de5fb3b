"""The tools that write the Reference and build the manual's site. They are not shipped.

`reference` fills each template in `pages/` with what `records`, `estimators`, `commands` and
`python_api` read from the code. `site` builds the site from every page.
"""
