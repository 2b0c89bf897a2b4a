"""The folders and backups that each release has written, which every later one must open whole."""
