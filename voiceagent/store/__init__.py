"""The one encrypted file that holds everything that lasts."""
