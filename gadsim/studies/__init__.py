"""The paper's figures and tables, and the classic studies of ensembles."""
