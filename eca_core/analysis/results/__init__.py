"""What several answers share: their files, their metrics' intervals and their wording."""
