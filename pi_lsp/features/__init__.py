"""What a user can ask for. Each feature has a folder with its operations, its logic and its views."""
