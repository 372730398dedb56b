"""Reading files of predictions, and writing tables and figures."""
