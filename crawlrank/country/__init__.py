"""Tell from a page's content in which country it is hosted."""
