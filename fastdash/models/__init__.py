"""The response probability surface: threshold functions, psychometric functions, priors and stimuli."""
