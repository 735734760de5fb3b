"""The local web app: forms to settings, and the library's records to pages.

`launch` starts the `server`, behind its `guards`. All state is in the folders of the `workspace`.
Each of the `screens` reads what was entered with `forms` and `typed`, changes one of the
`settings_files`, and answers with one of the `pages`, in the app's `words`. `readings` keeps tables
that were read, and `jobs` does the long work in another process. Nothing here counts or judges:
`api` and the packages below do.
"""
