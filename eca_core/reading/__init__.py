"""From a text file, a workbook or a Parquet file to a DataFrame."""
