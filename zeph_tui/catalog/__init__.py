"""What each model and host can do. This is where meaning is read into a model's id."""
