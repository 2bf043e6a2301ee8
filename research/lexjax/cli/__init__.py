"""The `lexjax` command. Heavy imports wait inside the commands, so help answers at once."""
