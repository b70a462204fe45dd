"""Finds the table among the rows of a text file or a workbook, from the names that it must hold.

CleverCSV finds the separator, and the `csv` module and pandas give the cells.
"""
