"""One module per command, each with `configure` and `execute`."""
