"""A fitted model as plain data: its file, its inputs and the risks that it gives."""
