"""What every layer shares: types, expressions, relations, frames, requests and errors."""
