"""From documents to a model: statistics, the sample, shows and the model file."""
