"""What a run leaves on disk: its folder, its database and its champion file."""
