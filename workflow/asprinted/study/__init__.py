"""From YAML to a frozen, checked `Study`. Nothing here imports pandas."""
