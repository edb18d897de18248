"""Pictures, the widget, and games that a person plays."""
