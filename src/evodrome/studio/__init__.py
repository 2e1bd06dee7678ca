"""The studio: a local server that reads runs, and the page that shows them."""
