"""Ways to reach a conversation: microphone and speaker, text, the terminal."""
