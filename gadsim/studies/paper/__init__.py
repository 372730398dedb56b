"""The paper's figures and tables, and their data."""
