"""Tables, figures and pages. Nothing here fits a model."""
