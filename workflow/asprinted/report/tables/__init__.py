"""Tables of models and of descriptive statistics."""
