"""Run folders: what is written to them, and how a search or a series of them resumes."""
