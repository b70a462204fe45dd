"""A folder or a list of files as one table, with the rows that each file's reader gives."""
