"""The `tallygate` command: arguments, tables, plots and the datasheet. No mathematics."""
