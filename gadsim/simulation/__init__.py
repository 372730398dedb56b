"""The Monte Carlo study: a grid of settings, draws, exact medians, and running it all."""
