"""Real ensembles: their experts, analysis, bias and variance, measures and selection."""
