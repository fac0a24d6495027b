"""How far a caption can be trusted: unfamiliar images, doubtful words and confidence."""
