"""The sqlprep command."""
