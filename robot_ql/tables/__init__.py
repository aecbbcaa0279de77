"""The table, its file and the file's migrations, and saving beside other writers."""
