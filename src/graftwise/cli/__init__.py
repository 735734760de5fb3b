"""Parse arguments, call the library, show progress."""
