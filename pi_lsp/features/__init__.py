"""The features that a user can ask for. Each has a folder with its operations, its logic and its views."""
